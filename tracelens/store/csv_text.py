"""Keeping a CSV cell from being run as a formula by a spreadsheet: a leading apostrophe makes it text."""

_FORMULA_STARTS = "=+-@\t\r\n"


def as_text(value: str) -> str:
    return f"'{value}" if value[:1] in _FORMULA_STARTS and value else value


def as_text_sql(column: str) -> str:
    """The same as an expression over a VARCHAR column."""
    codes = ", ".join(str(ord(character)) for character in _FORMULA_STARTS)
    return f"CASE WHEN ascii({column}) IN ({codes}) THEN '''' || {column} ELSE {column} END"
