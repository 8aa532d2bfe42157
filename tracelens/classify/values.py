"""Walking, parsing and quoting the JSON values of a trace."""

import ast
import json
import re
import string
import warnings
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec

Path = tuple[str | int, ...]

_LONGEST_REPR = 200_000
_DEEPEST = 40
_QUOTE_LENGTH = 70
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_JOINING = frozenset(f"{string.ascii_letters}{string.digits}_")

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder(enc_hook=str).encode


class Leaf(msgspec.Struct, gc=False):
    """A scalar and its place."""

    path: Path
    key: str
    """The nearest key above it."""
    value: Any
    record: dict[str, Any]
    """The object that holds that key."""

    @property
    def field(self) -> str:
        return self.key if self.key and len(self.path) == 1 else field_path(self.path)


@lru_cache(maxsize=4096)
def field_path(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def leaves(value: Any, *, parse_strings: bool = False) -> list[Leaf]:
    """Every scalar in document order; with `parse_strings`, also those of JSON held in strings."""
    found: list[Leaf] = []
    _walk(value, (), "", {}, found, parse_strings)
    return found


def _walk(
    node: Any, path: Path, key: str, record: dict[str, Any], found: list[Leaf], parse_strings: bool
) -> None:
    if parse_strings and isinstance(node, str) and node[:1] in "{[":
        node = parse_structure(node) or node
    if len(path) > _DEEPEST:
        return
    if isinstance(node, dict):
        for name, child in node.items():
            kind = type(child)
            if kind is int or (kind is str and not (parse_strings and child[:1] in "{[")):
                found.append(Leaf((*path, name), str(name), child, node))
            else:
                _walk(child, (*path, name), str(name), node, found, parse_strings)
    elif isinstance(node, (list, tuple)):
        for position, child in enumerate(node):
            _walk(child, (*path, position), key, record, found, parse_strings)
    else:
        found.append(Leaf(path, key, node, record))


def parse_structure(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list that `text` spells in JSON or as a Python literal."""
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        value = parse_literal(text)
    return value if isinstance(value, (dict, list)) else None


def parse_literal(text: str) -> Any:
    if len(text) > _LONGEST_REPR:
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def parse_time(value: Any) -> datetime | None:
    """The date or time that an ISO 8601 string spells."""
    if not (isinstance(value, str) and "-" in value and _ISO_DATE.match(value)):
        return None
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        return _encode(value).decode()
    except (TypeError, ValueError, OverflowError):
        return ascii(value)


def find_word(text: str, word: str) -> int:
    """Where `word` stands in `text` on its own, not as part of a longer name; else -1."""
    position = text.find(word) if word else -1
    tries = 200
    while position >= 0 and tries:
        end = position + len(word)
        joined_before = text[position - 1 : position] in _JOINING and text[position - 2 : position] != "\\n"
        joined_after = text[end : end + 1] in _JOINING
        if not (joined_before and word[0] in _JOINING) and not (joined_after and word[-1] in _JOINING):
            return position
        position, tries = text.find(word, position + 1), tries - 1
    return -1


def mentions(text: str, word: str) -> bool:
    return word in text and find_word(text, word) >= 0


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def quote(value: Any) -> str:
    """A value as evidence shows it."""
    if isinstance(value, str):
        return f'"{shorten(value, _QUOTE_LENGTH)}"'
    return shorten(as_text(value), _QUOTE_LENGTH)


def listed(items: Sequence[object], most: int = 5) -> str:
    return ", ".join(map(str, items[:most])) + (", …" if len(items) > most else "")


def json_type(value: Any) -> str:
    names = {
        type(None): "null",
        bool: "boolean",
        int: "integer",
        float: "number",
        str: "string",
        dict: "object",
    }
    return names.get(type(value), "array")
