"""Did the step fail? Decided from flags, status codes, error objects and, last, the wording."""

import json
import re
from typing import Any

import msgspec
from msgspec import Struct

from tracelens.classify.message import read_message, structure_of
from tracelens.classify.roles import Role
from tracelens.classify.symptoms import read_symptom
from tracelens.taxonomy import Taxonomy
from tracelens.taxonomy.words import name_words


def _spellings(names: str) -> frozenset[str]:
    """Each snake_case name also as camelCase, PascalCase, UPPER_CASE and spaced."""
    spelled = set()
    for name in names.split():
        pascal = name.title().replace("_", "")
        spelled |= {name, name.upper(), pascal, name[0] + pascal[1:], name.title().replace("_", " ")}
    return frozenset(spelled)


_ERROR_FLAGS = _spellings("is_error has_error has_errors timed_out tool_result_is_error")
_SUCCESS_FLAGS = _spellings("ok success succeeded successful is_success status")
_STATUSES = _spellings(
    "status status_code http_status http_status_code http_code response_code code cod type object"
)
_EXIT_CODES = _spellings("exit_code returncode return_code exit_status rc")
_ERRORS = _spellings(
    """error errors err error_message error_messages error_msg errmsg err_msg error_code errcode error_type error_summary
    error_description error_details user_errors validation_errors exception fault faultstring traceback __type"""
)
_SENTENCES = _spellings("message msg detail reason")
_WRAPPERS = _spellings(
    "result tool_result observation content structured_content output text response body data stdout stderr value"
)
_SIGNALS = _ERROR_FLAGS | _SUCCESS_FLAGS | _STATUSES | _EXIT_CODES | _ERRORS | _SENTENCES | _WRAPPERS
# Words of keys that error envelopes carry too, and so do not make an object a record.
_ENVELOPE_WORDS = frozenset(
    """request trace correlation debug tracking timestamp details documentation doc help hint remediation remedy
    suggestion title path instance jsonrpc meta metadata headers tool call field fields param retry loc input
    extensions reward done info needed provided required expected received url version method""".split()  # noqa: SIM905
)
_NO_ERROR = frozenset({"", "0", "none", "null", "ok", "success", "false", "no error", "no errors", "n/a"})
_FAILED_WORDS = frozenset({"failed", "failure", "fail", "denied", "rejected", "declined", "timeout"})
_ERROR_WORDS = frozenset({"error", "err", "exception", "not_found", "forbidden", "unauthorized", "invalid"})
_SEARCHES = frozenset({"search", "find", "list", "query", "filter", "grep", "lookup", "scan"})
_VIEWERS = frozenset({"read", "cat", "head", "tail", "grep", "view", "show", "diff"})

_OPENER = re.compile(
    r"""\W{0,4}(?:
        (?i:(?:tool\ |api\ |mcp\ |rpc\ |http\ ?|validation\ )?(?:error|exception|fatal|panic|failed|failure)\ ?(?:[:!(\[\]>]|-\ |-?\d|$)
            (?!\ ?(?:0|none|null|false)\b)
          | error\ (?:code|occurred|while|when|during|from|in\b|(?!handling|reporting|logging|tracking|monitoring)\w+ing\b)
          | an?\ (?:\w+\ )?(?:error|exception)\ (?:has\ )?occurred | failed\ to\b | tool_use_error>
          | traceback\ \(most | \d+\ validation\ errors?\b | exit\ code:?\ [1-9]
          | (?:http(?:/[\d.]+)?|status(?:\ code)?):?\ [45]\d\d\b | 错误[:：])
        | (?:[a-z_][\w]{0,40}\.){0,6}\w{1,60}(?:Error|Exception)(?:[:(]|\ \[)
        | [45]\d\d:?\ (?:Bad|Not|Forbidden|Unauth|Conflict|Gone|Unproc|Too\ Many|Internal|Service|Client|Server|Precond|Gateway)
        | \{\s{0,9}["']errors?["']:\ ?(?:\[\s{0,9})?(?:\{\s{0,9})?["']\w
    )""",
    re.VERBOSE,
)
_CRASH = re.compile(
    r"""^(?:Traceback\ \(most|(?:[\w.]{1,80}(?:Error|Exception)|fatal|error|panic|Error|ERROR)(?:\[\w{1,9}\])?:\ |FAILED\b|FAIL\b
          |npm\ (?:ERR!|error)|make:\ \*\*\*|HTTP/[\d.]{1,3}\ [45]\d\d|[Ss]tatus(?:\ [Cc]ode)?:?\ [45]\d\d\b)
        | (?i:exit(?:ed)?\ (?:with\ )?(?:code|status):?\ ?[1-9]|return\ ?code:?\ ?[1-9])
        | \b[1-9]\d{0,5}\ (?:failed|failing)\b | :\ (?:command\ not\ found|No\ such\ file\ or\ directory|Permission\ denied)$""",
    re.VERBOSE | re.MULTILINE,
)
_PRINTED_OBJECT = re.compile(r"""\{\s{0,40}["']""")
_DEEPEST = 8
_SHORT = 600
_WINDOW = 4000

_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Verdict(Struct, gc=False):
    """The part of a result that shows a failure."""

    source: Any
    confidence: float = 1.0
    by_model: bool = False


def could_be_failure(result: Any) -> bool:
    """A quick test that clears most results: JSON with none of the keys that errors use."""
    if isinstance(result, str):
        if result.startswith('{"'):
            try:
                keys = _decode_keys(result)
            except (ValueError, RecursionError):
                return True
            return len(keys) == 1 or not _SIGNALS.isdisjoint(keys)
        if len(result) > _SHORT and result.startswith(('[{"', "[[")):
            return result[1] == "{" and result.partition('":')[0][3:] in _SIGNALS
        return bool(result) and result != "[]" and not result.lstrip("-").replace(".", "", 1).isdecimal()
    if isinstance(result, dict):
        return len(result) == 1 or not _SIGNALS.isdisjoint(result)
    return isinstance(result, list | tuple) and bool(result)


class Judge:
    """Looks for a failure in the result of one call."""

    def __init__(self, role: Role, arguments: Any, taxonomy: Taxonomy) -> None:
        self._role = role
        self._arguments = arguments if isinstance(arguments, dict) else {}
        self._taxonomy = taxonomy
        self._looks = role.effect == "look"

    def verdict(self, value: Any, depth: int = 0, *, vouched: bool = False) -> Verdict | None:
        """`vouched`: a wrapper above says that all went well, which only plain errors overrule."""
        if depth > _DEEPEST:
            return None
        if isinstance(value, str):
            return self._of_text(value.strip(), depth, vouched)
        if isinstance(value, dict):
            return self._of_object(value, depth, vouched)
        if isinstance(value, list | tuple) and value:
            return self._of_list(value, depth, vouched)
        return None

    def _of_object(self, value: dict[str, Any], depth: int, vouched: bool) -> Verdict | None:
        signals = {key: item for key, item in value.items() if key in _SIGNALS}
        if not signals:
            return self._of_sole_member(value, depth)
        if any(item is True for key, item in signals.items() if key in _ERROR_FLAGS):
            return Verdict(value)
        data_keys = self._data_keys(value)
        if self._is_record(value, data_keys):
            return None
        if any(self._signals_failure(key, item) for key, item in signals.items()):
            return Verdict(value)
        vouched = vouched or any(_says_fine(key, item) for key, item in signals.items())
        for key, item in signals.items():
            holds_result = key in _WRAPPERS and (len(data_keys) < 2 or not self._looks)
            if (
                holds_result
                or (key in _SENTENCES and len(data_keys) < 2)
                or (key == "status" and len(value) == 1)
            ):
                found = self.verdict(item, depth + 1, vouched=vouched or bool(data_keys))
                if found:
                    return Verdict(value, found.confidence, found.by_model) if key in _SENTENCES else found
        return None

    def _of_sole_member(self, value: dict[str, Any], depth: int) -> Verdict | None:
        """`{"createIssue": {"success": false}}` and `{"ErrorResponse": {...}}` only wrap their one member."""
        if len(value) != 1:
            return None
        [(key, item)] = value.items()
        if {"error", "exception"}.intersection(name_words(str(key))[:1] + name_words(str(key))[-1:]):
            return (
                Verdict(value)
                if isinstance(item, str | dict) and _is_error(item) and not self._looks
                else None
            )
        if self._looks or not isinstance(item, dict | str):
            return None
        return self.verdict(item, depth + 1, vouched=True)

    def _data_keys(self, value: dict[str, Any]) -> list[str]:
        """The keys that neither belong to an envelope nor repeat an argument."""
        return [
            key
            for key, item in value.items()
            if key not in _SIGNALS
            and item not in (None, "", [], {})
            and item not in self._arguments.values()
            and _ENVELOPE_WORDS.isdisjoint(name_words(str(key)))
        ]

    def _is_record(self, value: dict[str, Any], data_keys: list[str]) -> bool:
        """A fetched thing may be a failed one: a run, a payment, a ticket about an error."""
        if not self._looks:
            return (
                len(data_keys) >= 3
                and "id" in value
                and self._role.effect != "unknown"
                and _ERRORS.isdisjoint(value)
            )
        if value.get("ok") is False or (value.get("success") is False and len(data_keys) < 3):
            return False
        state = str(value.get("status")).lower()
        return len(data_keys) >= 2 + any(
            _is_http_error(value.get(key)) for key in _STATUSES.intersection(value)
        ) or (state in _FAILED_WORDS and any(item in self._arguments.values() for item in value.values()))

    def _signals_failure(self, key: str, item: Any) -> bool:
        if key in _ERRORS:
            return _is_error(item)
        if key in _EXIT_CODES:
            return item not in (0, "0", None, "")
        if key in _SUCCESS_FLAGS and (item is False or item in ("false", "False")):
            return key.lower() != "status" or not self._looks
        if key not in _STATUSES:
            return False
        word = item.lower() if isinstance(item, str) else ""
        if key.lower() in ("type", "object"):
            return word == "error" or word.endswith("_error")
        return _is_http_error(item) or word in _ERROR_WORDS or (word in _FAILED_WORDS and not self._looks)

    def _of_list(self, items: list[Any] | tuple[Any, ...], depth: int, vouched: bool) -> Verdict | None:
        first = items[0]
        if isinstance(first, dict) and first.get("type") == "text":
            texts = [item.get("text") for item in items[:5] if isinstance(item, dict)]
            return self.verdict(
                "\n".join(text for text in texts if isinstance(text, str)), depth + 1, vouched=vouched
            )
        if isinstance(first, dict) and {"loc", "msg"} <= first.keys():
            return Verdict(items)
        # A list of errors is a failure; a list of things, some of them failed, is not.
        if len(items) > 5 or not all(
            isinstance(item, str) or isinstance(item, dict) and not self._data_keys(item) for item in items
        ):
            return None
        if self._looks and len(items) > 1:
            return None
        return Verdict(items) if all(self.verdict(item, depth + 1, vouched=True) for item in items) else None

    def _of_text(self, text: str, depth: int, vouched: bool) -> Verdict | None:
        if not text:
            return None
        if (structure := structure_of(text)) is not None:
            return self.verdict(structure, depth + 1, vouched=vouched)
        shows_content = self._looks and (self._role.verb in _VIEWERS or "log" in self._role.nouns)
        many_lines = text.count("\n", 0, _WINDOW) >= 3
        if _OPENER.match(text):
            is_log = shows_content and many_lines and text.startswith(("ERROR", "[", "FATAL", "Traceback"))
            return None if is_log else Verdict(text)
        if shows_content and many_lines:
            return None
        if self._role.runs_code and not shows_content and (found := self._of_program_output(text, depth)):
            return found
        return self._of_wording(text, vouched or many_lines)

    def _of_program_output(self, text: str, depth: int) -> Verdict | None:
        ends = text if len(text) <= 2 * _WINDOW else f"{text[:_WINDOW]}\n{text[-_WINDOW:]}"
        position = 0
        for _ in range(6):
            if not (start := _PRINTED_OBJECT.search(ends, position)):
                break
            printed, position = _printed_object(ends, start.start())
            if found := self.verdict(printed, depth + 1, vouched=True):
                return found
        return Verdict(text) if _CRASH.search(ends) else None

    def _of_wording(self, text: str, doubtful: bool) -> Verdict | None:
        if self._role.verb in _SEARCHES and text[:3].lower() == "no ":
            return None
        if len(text) > _SHORT:
            text, doubtful = text[:_SHORT].partition("\n\n")[0], True
        message = read_message(text)
        symptom = read_symptom(
            without_arguments(message.text, self._arguments), message.status, self._taxonomy
        )
        if symptom.failure_chance < (0.85 if doubtful else 0.5):
            return None
        return Verdict(text, symptom.failure_chance, by_model=symptom.failure_chance < 1)


def without_arguments(text: str, arguments: Any) -> str:
    """A message with the call's own phrases blanked, so that a title such as "Access denied" is no cue."""
    for value in arguments.values() if isinstance(arguments, dict) else ():
        if isinstance(value, str) and " " in value and 5 < len(value) < len(text):
            text = text.replace(value, "1")
    return text


def _printed_object(text: str, start: int) -> tuple[Any, int]:
    """The JSON or Python object that starts at `start`, if any, and where to look on."""
    try:
        return json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError):
        line = text[start:].partition("\n")[0]
        return structure_of(line), start + len(line)


def _is_error(item: Any) -> bool:
    if isinstance(item, str):
        return item.strip().lower() not in _NO_ERROR
    if isinstance(item, dict):
        return any(map(_is_error, item.values())) and item.get("code") not in (0, "0", "ok", 200)
    return bool(item) and item != 200


def _is_http_error(item: Any) -> bool:
    digits = str(item)[:4].rstrip() if isinstance(item, int | str) else ""
    return len(digits) == 3 and digits.isdecimal() and digits[0] in "45"


def _says_fine(key: str, item: Any) -> bool:
    if key in _SUCCESS_FLAGS and item is True:
        return True
    return key in _STATUSES and str(item).lower() in ("200", "201", "204", "ok", "success")
