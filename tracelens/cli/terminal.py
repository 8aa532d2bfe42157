"""Writing to the terminal. Text from traces goes through `plain` or `cell`, so it stays text."""

import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

# C0 and C1 controls, line separators, the marks that reorder text, and lone surrogates.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 200


def plain(value: object) -> str:
    """One line, with each control character written as its escape."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def cell(value: object, style: str = "") -> "Text":
    """Text in which rich sees no markup."""
    from rich.text import Text

    return Text("" if value is None else plain(value), style=style)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = _PIPE_WIDTH if piped else None
    return Console(stderr=stderr, width=width, highlight=False, markup=False, emoji=False)


def table(title: str | None = None) -> "Table":
    """An empty table in the style that every command uses."""
    from rich import box
    from rich.table import Table

    heading = cell(title, "bold") if title else None
    return Table(title=heading, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def warn(message: object) -> None:
    print(plain(message), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json_text(value))


def json_text(value: Any) -> str:
    """One line of JSON. Dates and decimals become strings and numbers, NaN becomes null."""
    import msgspec

    text = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode(value).decode()
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
