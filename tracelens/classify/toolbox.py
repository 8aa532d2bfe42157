"""The tools on offer: their schemas, validators and roles."""

import difflib
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from tracelens.classify.roles import Role, role_of_tool
from tracelens.classify.values import shorten
from tracelens.taxonomy import Taxonomy
from tracelens.trace import encode_tools

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_MOST_NAMES = 10_000


class Toolbox:
    def __init__(self, tools: list[dict[str, Any]], taxonomy: Taxonomy) -> None:
        self.taxonomy = taxonomy
        specs = (tool["function"] if isinstance(tool.get("function"), dict) else tool for tool in tools)
        self.specs: dict[str, dict[str, Any]] = {str(spec["name"]): spec for spec in specs if "name" in spec}
        self.text = msgspec.json.encode(tools).decode().lower()
        self.role = lru_cache(_MOST_NAMES)(self._role)
        self.nearest_name = lru_cache(_MOST_NAMES)(self._nearest_name)
        self._validators: dict[str, Validator] = {}
        problems = ((name, self._compile(name)) for name in self.specs)
        self.warnings = tuple(
            f"the schema of {name} is not used: {problem}" for name, problem in problems if problem
        )

    def _role(self, name: str) -> Role:
        spec = self.specs.get(name, {})
        annotations = spec["annotations"] if isinstance(spec.get("annotations"), dict) else {}
        return role_of_tool(name, annotations, str(spec.get("description") or ""), self.taxonomy)

    def _nearest_name(self, name: str) -> str | None:
        return next(iter(difflib.get_close_matches(name, list(self.specs)[:500], n=1)), None)

    def schema(self, name: str) -> Any:
        spec = self.specs.get(name, {})
        return next((spec[key] for key in _SCHEMA_KEYS if spec.get(key) is not None), None)

    def validator(self, name: str) -> "Validator | None":
        return self._validators.get(name)

    def _compile(self, name: str) -> str | None:
        """Build the tool's validator, or say why not."""
        schema = self.schema(name)
        if schema is None:
            return None
        if not isinstance(schema, dict):
            return "it is not an object"
        if problem := _reference_problem(schema):
            return problem
        import jsonschema_rs

        try:
            # The linear-time engine, so that no user's pattern can backtrack.
            self._validators[name] = jsonschema_rs.validator_for(
                _without_look_arounds(schema),
                validate_formats=True,
                retriever=_refuse,
                pattern_options=jsonschema_rs.RegexOptions(),
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            return "it is invalid: " + shorten(str(error).partition("\n")[0], 120)
        return None


def toolbox_for(tools: list[dict[str, Any]] | None, taxonomy: Taxonomy) -> Toolbox:
    """Episodes that offer the same tools share one toolbox."""
    return _cached_toolbox(encode_tools(tools) if tools else b"[]", taxonomy)


@lru_cache(maxsize=64)
def _cached_toolbox(encoded: bytes, taxonomy: Taxonomy) -> Toolbox:
    return Toolbox([tool for tool in msgspec.json.decode(encoded) if isinstance(tool, dict)], taxonomy)


def _without_look_arounds(node: Any) -> Any:
    """The schema less the patterns that need backtracking, such as zod's for emails."""
    if isinstance(node, list):
        return [_without_look_arounds(child) for child in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _without_look_arounds(child)
        for key, child in node.items()
        if not (key == "pattern" and isinstance(child, str) and re.search(r"\(\?<?[=!]|\\[1-9]", child))
    }


def _refuse(uri: str) -> Any:
    raise ValueError(f"{uri} is not fetched")


def _reference_problem(schema: dict[str, Any]) -> str | None:
    from graphlib import CycleError, TopologicalSorter

    references: dict[str, set[str]] = {}
    pending: list[tuple[str, Any]] = [("#", schema)]
    places: list[tuple[str, str]] = []
    while pending:
        pointer, node = pending.pop()
        if isinstance(node, dict) and isinstance(target := node.get("$ref"), str):
            if not target.startswith("#"):
                return f"it has the remote $ref {shorten(target, 80)}, which is never fetched"
            places.append((pointer, target))
        children = (
            node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
        )
        pending.extend((f"{pointer}/{key}", child) for key, child in children)
    targets = {target for _, target in places}
    for pointer, target in places:
        parts = pointer.split("/")
        for holder in targets.intersection("/".join(parts[: n + 1]) for n in range(len(parts))):
            references.setdefault(holder, set()).add(target)
    try:
        TopologicalSorter(references).prepare()
    except CycleError:
        return "it is recursive"
    return None
