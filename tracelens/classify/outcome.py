"""Did the step fail? Decided from flags, status codes, error objects and, last, the wording."""

import json
import re
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from tracelens.classify.keys import kind_of
from tracelens.classify.message import read_message, structure_of
from tracelens.classify.roles import CHANGES, Role
from tracelens.classify.symptoms import judged_words, read_symptom
from tracelens.classify.values import as_text
from tracelens.taxonomy import Taxonomy
from tracelens.taxonomy.words import name_words
from tracelens.trace import Step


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
    "status status_code http_status http_status_code http_code response_code code cod type object severity"
)
_EXIT_CODES = _spellings("exit_code returncode return_code exit_status rc")
_ERRORS = _spellings(
    """error errors err error_message error_messages error_msg errmsg err_msg error_code errcode error_type error_summary
    error_description error_details user_errors validation_errors exception fault faultstring traceback __type"""
)
_SENTENCES = _spellings("message msg detail reason")
_WRAPPERS = _spellings(
    "result results tool_result observation content structured_content output text response body data stdout stderr value"
)
_SIGNALS = _ERROR_FLAGS | _SUCCESS_FLAGS | _STATUSES | _EXIT_CODES | _ERRORS | _SENTENCES | _WRAPPERS
_LIST_SIGNALS = (_SIGNALS - {"status", "code"}) | {"loc"}
# Words of keys that error envelopes carry too, and so do not make an object a record.
_ENVELOPE_WORDS = frozenset(
    """request trace correlation debug tracking timestamp details documentation doc help hint remediation remedy
    suggestion title path instance jsonrpc meta metadata headers tool call field fields param retry loc input
    extensions reward done role info needed provided required expected received url version method""".split()  # noqa: SIM905
)
_NO_ERROR = frozenset({"", "0", "none", "null", "ok", "success", "false", "no error", "no errors", "n/a"})
_ERROR_NOUNS = frozenset({"error", "exception", "problem", "failure", "fehler", "erreur", "erro", "错误"})
_FAILED_WORDS = frozenset({"failed", "failure", "fail", "denied", "rejected", "declined", "timeout"})
_ERROR_WORDS = frozenset({"error", "err", "exception", "not_found", "forbidden", "unauthorized", "invalid"})
_SEARCHES = frozenset({"search", "find", "list", "query", "filter", "grep", "lookup", "scan"})
_LOG_NOUNS = frozenset({"log", "console"})
_CONTENT = frozenset({"body", "content", "text", "value"})
_VIEWERS = frozenset({"read", "cat", "head", "tail", "grep", "view", "show", "diff"})

_OPENER = re.compile(
    r"""\W{0,4}(?:
        (?i:(?:tool\ |api\ |mcp\ |rpc\ |http\ ?|validation\ )?(?:error|exception|fatal|panic|failed|failure)\ ?(?:[:!(\[\]>]|-\ |-?\d|$)
            (?!\ ?(?:0|none|null|false)\b)
          | error\ (?:code|occurred|while|when|during|from|in\b|(?!handling|reporting|logging|tracking|monitoring)\w+ing\b)
          | an?\ (?:\w+\ )?(?:error|exception)\ (?:has\ )?occurred | failed\ to\b | tool_use_error>
          | traceback\ \(most | \d+\ validation\ errors?\b | exit\ code:?\ [1-9]
          | (?:http(?:/[\d.]+)?|status(?:\ code)?):?\ [45]\d\d\b | 错误[:：] | (?<=\#\ )\w{1,20}\ (?:failed|error)\n | (?:success|ok):\ false)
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
_LOG_LINE = re.compile(
    r"\[(?:ERROR|WARN|FATAL)|(?:ERROR|FATAL|WARN\w{0,3}) +\[?\d{4}-|\[?\d{4}-\d\d-\d\d|\d{1,7}[:\t]|\S{1,200}:\d{1,7}:"
)
_LISTING = re.compile(
    r"""[-*•] |1[.)\t]|#{1,4} (?![Ee]rror|[Rr]esult)|(?:success|ok): true|\[?\{\s{0,9}["']|\| |\[(?:FILE|DIR)\]"""
)
_FIRST_SENTENCES = re.compile(r"(?s).{0,40}[^\n]{0,160}?(?:\. |\n|$)|.{0,200}")
_DEEPEST = 8
_SHORT = 240
_WINDOW = 4000

_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Verdict(Struct, gc=False):
    """The part of a result that shows a failure."""

    source: Any
    confidence: float = 1.0
    by_model: bool = False


def could_be_failure(result: Any) -> bool:
    """A quick test that clears most results: JSON with none of the keys that errors use."""
    if type(result) is not str:
        if isinstance(result, dict):
            return len(result) <= 2 or not _SIGNALS.isdisjoint(result) or dict in map(type, result.values())
        return isinstance(result, list | tuple) and bool(result)
    opening = result[:3]
    if opening[:2] == '{"':
        try:
            members = _decode_members(result)
        except (ValueError, RecursionError):
            return True
        signals = _SIGNALS.intersection(members)
        if signals == {"status"} and len(members) > 5:
            return _is_failure_status(bytes(members["status"]).decode().strip('"'))
        return bool(signals) or len(members) <= 2 or '"errors"' in result
    if opening == '[{"':
        return len(result) < 200 or not _LIST_SIGNALS.isdisjoint(result[:200].split('"'))
    return (
        bool(result)
        and opening not in ("[]", "[[{")
        and not result.lstrip("-").replace(".", "", 1).isdecimal()
    )


class Judge:
    """Looks for a failure in the result of one call."""

    def __init__(
        self, role: Role, arguments: Any, steps: tuple[Step, Step | None], taxonomy: Taxonomy
    ) -> None:
        """`steps` are the step itself and the one after it."""
        self._steps = steps
        self._role = role
        self._arguments = arguments if isinstance(arguments, dict) else {}
        self._taxonomy = taxonomy
        self._looks = role.effect == "look"
        self._exited_cleanly = False
        self._suspicious = False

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
            return self._of_members(value, depth)
        if any(item is True for key, item in signals.items() if key in _ERROR_FLAGS):
            return Verdict(value)
        data_keys = self._data_keys(value)
        if self._is_record(value, data_keys):
            return None
        if any(self._signals_failure(key, item) for key, item in signals.items()):
            return Verdict(value)
        vouched = vouched or any(_says_fine(key, item) for key, item in signals.items())
        # Some APIs number their own outcomes, with 0, 1 or a 2 and zeros for success.
        self._suspicious |= (
            type(value.get("code")) is int
            and str(value["code"]).strip("0") not in ("", "1", "2")
            and not data_keys
        )
        self._exited_cleanly |= not _EXIT_CODES.isdisjoint(signals)
        for key, item in signals.items():
            # Beside data, a body or a text is a thing's content, not the tool speaking.
            holds_content = bool(data_keys) and isinstance(item, str) and key.lower() in _CONTENT
            if holds_content or (len(data_keys) >= 2 and (self._looks or key not in _WRAPPERS)):
                continue
            if key in _WRAPPERS or key in _SENTENCES or (key == "status" and len(value) == 1):
                found = self.verdict(item, depth + 1, vouched=vouched or bool(data_keys))
                if found:
                    return Verdict(value, found.confidence, found.by_model) if key in _SENTENCES else found
        return None

    def _of_members(self, value: dict[str, Any], depth: int) -> Verdict | None:
        """An object with none of the usual keys may wrap one answer, or hold one for each thing asked about."""
        for group in islice(value.values(), 10):
            answers = list(islice(group.values(), 20)) if isinstance(group, dict) else []
            refused = [
                answer for answer in answers if isinstance(answer, dict) and _is_error(answer.get("errors"))
            ]
            if refused and len(refused) == len(answers) and next(iter(group)) in as_text(self._arguments):
                return Verdict(group)
        own_keys = self._data_keys(value)
        if len(own_keys) != 1:
            return None
        item, words = value[own_keys[0]], name_words(str(own_keys[0]))
        if (
            not _ERROR_NOUNS.isdisjoint(words[:1] + words[-1:])
            and isinstance(item, str | dict)
            and not self._looks
        ):
            return Verdict(value) if _is_error(item) else None
        if isinstance(item, dict):
            return None if self._looks else self.verdict(item, depth + 1, vouched=True)
        is_sentence = isinstance(item, str) and (" " in item or not item.isascii())
        if is_sentence and kind_of(str(own_keys[0]), self._taxonomy) == "other":
            self._suspicious |= not _ERROR_NOUNS.isdisjoint(words)
            return self.verdict(item, depth + 1)
        return None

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
            is_thing = len(data_keys) >= 3 and "id" in value and self._role.effect != "unknown"
            return (
                is_thing
                and _ERRORS.isdisjoint(value)
                and str(value.get("status")).lower() not in _FAILED_WORDS
            )
        if value.get("ok") is False or (value.get("success") is False and len(data_keys) < 3):
            return False
        if any(_is_http_error(value[key]) for key in _STATUSES.intersection(value)):
            return len(data_keys) >= 3
        state = value.get("status") or value.get("state")
        has_own_state = isinstance(state, str) and state.lower() not in _ERROR_WORDS
        is_the_thing = bool(data_keys) or any(item in self._arguments.values() for item in value.values())
        return len(data_keys) >= 2 or (has_own_state and is_the_thing)

    def _signals_failure(self, key: str, item: Any) -> bool:
        if key in _ERRORS:
            return _is_error(item)
        if key == "result" and item is False:
            return self._role.effect in CHANGES
        if key in _EXIT_CODES:
            return item not in (0, "0", None, "")
        if key in _SUCCESS_FLAGS and (item is False or item in ("false", "False")):
            return key.lower() != "status" or not self._looks
        if key not in _STATUSES:
            return False
        word = item.lower() if isinstance(item, str) else ""
        if key.lower() in ("type", "object", "severity"):
            return (word == "error" and not (self._looks and key == "severity")) or word.endswith("_error")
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
        if len(items) > 5 or not all(map(self._could_be_error_item, items)):
            return None
        return Verdict(items) if all(self.verdict(item, depth + 1, vouched=True) for item in items) else None

    def _could_be_error_item(self, item: Any) -> bool:
        if not isinstance(item, dict):
            return isinstance(item, str) and not self._looks
        # Rows that a query found have a `status` of their own, and an `error` column at times.
        is_row = self._looks and isinstance(item.get("status"), str) and not _is_http_error(item["status"])
        return not is_row and (
            not self._data_keys(item) or item.get("success") is False and len(self._data_keys(item)) < 2
        )

    def _of_text(self, text: str, depth: int, vouched: bool) -> Verdict | None:
        if not text or text in self._arguments.values():
            return None
        if (structure := structure_of(text)) is not None:
            return self.verdict(structure, depth + 1, vouched=vouched)
        shows_content = self._looks and (
            self._role.verb in _VIEWERS or not _LOG_NOUNS.isdisjoint(self._role.nouns)
        )
        lines = text.count("\n", 0, _WINDOW) + 1
        if shows_content and (
            _LOG_LINE.match(text) or (lines > 2 and not text[:6].lower().startswith(("error", "<tool")))
        ):
            return None
        if _OPENER.match(text):
            return Verdict(text)
        if self._role.runs_code and not shows_content and (found := self._of_program_output(text, depth)):
            return found
        return self._of_wording(text, vouched or lines > 2)

    def _of_program_output(self, text: str, depth: int) -> Verdict | None:
        ends = text if len(text) <= 2 * _WINDOW else f"{text[:_WINDOW]}\n{text[-_WINDOW:]}"
        position = 0
        for _ in range(6):
            if not (start := _PRINTED_OBJECT.search(ends, position)):
                break
            printed, position = _printed_object(ends, start.start())
            if found := self.verdict(printed, depth + 1, vouched=True):
                return found
        return Verdict(text) if not self._exited_cleanly and _CRASH.search(ends) else None

    def _of_wording(self, text: str, doubtful: bool) -> Verdict | None:
        """Most unflagged texts are fine, so the model must be the surer, the more this one looks like content."""
        if _LISTING.match(text):
            return None
        if doubtful or len(text) > _SHORT:
            # An error says so at once; further on, any text may talk of errors.
            text, doubtful = _FIRST_SENTENCES.match(text)[0], True  # type: ignore[index]
        message = read_message(text)
        symptom = read_symptom(
            without_arguments(message.text, self._arguments), message.status, self._taxonomy
        )
        if symptom.failure_chance == 1:  # a user's cue or correction
            return Verdict(text)
        if self._role.verb in _SEARCHES and text[:3].lower() == "no " and symptom.name == "not_found":
            return None
        needed = 0.8 if doubtful else 0.65 if self._looks else 0.5
        if not symptom.cued and (doubtful or self._looks):
            needed = (needed + 1) / 2
        if self._suspicious:
            needed = 0.1
        elif not doubtful and self._is_retried():
            needed /= 2
        return (
            Verdict(text, max(symptom.failure_chance, 0.6), by_model=True)
            if symptom.failure_chance >= needed
            else None
        )

    def _is_retried(self) -> bool:
        """Whether the agent took it for a failure: it sent much the same call again, and got another kind of answer."""
        this, following = self._steps
        if (
            following is None
            or following.tool_name != this.tool_name
            or not isinstance(following.arguments, dict)
        ):
            return False
        changed = sum(following.arguments.get(key) != value for key, value in self._arguments.items())
        other_answer = (
            judged_words(as_text(following.result)[:60])[:3] != judged_words(as_text(this.result)[:60])[:3]
        )
        return changed <= 1 and other_answer and self._role.verb not in _SEARCHES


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
        return any(map(_is_error, item.values())) and item.get("code") not in ("ok", 200)
    return bool(item) and item != 200


def _is_http_error(item: Any) -> bool:
    digits = str(item)[:4].rstrip() if isinstance(item, int | str) else ""
    return len(digits) == 3 and digits.isdecimal() and digits[0] in "45"


def _is_failure_status(status: str) -> bool:
    word = status.lower()
    return word in _FAILED_WORDS or word in _ERROR_WORDS or word == "false" or _is_http_error(status)


def _says_fine(key: str, item: Any) -> bool:
    if key in _SUCCESS_FLAGS and item is True:
        return True
    return key in _STATUSES and str(item).lower() in ("ok", "success")
