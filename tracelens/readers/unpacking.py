"""Find the records in a value that is already in memory, as `splitting` does in a stream."""

from collections.abc import Iterator
from typing import Any

from tracelens.readers.formats import EPISODE_KEYS, Context, detect, list_keys
from tracelens.readers.messages import is_message

_MAX_LEVELS = 4


def records_in(value: Any, context: Context, level: int = 0) -> Iterator[tuple[Any, Context]]:
    """The records that `value` lists, each with its document. A value that lists none is itself one."""
    if level < _MAX_LEVELS and _lists_records(value):
        for item in value:
            yield from records_in(item, context, level + 1)
    elif level < _MAX_LEVELS and (keys := _keys_of_lists(value)):
        inner = context.within({key: item for key, item in value.items() if key not in keys})
        for key in keys:
            yield from records_in(value[key], inner, level + 1)
    else:
        yield value, context


def _lists_records(value: Any) -> bool:
    if not isinstance(value, list) or not value or is_message(value[0]):
        return False
    return any(not is_message(item) and detect(item) for item in value[:100])


def _keys_of_lists(value: Any) -> list[str]:
    if not isinstance(value, dict) or not EPISODE_KEYS.isdisjoint(value):
        return []
    return [key for key in value if key in list_keys() and _lists_records(value[key])]
