"""Finding the texts that mention a value, in time that grows with the episode, not with its square."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from tracelens.classify.values import mentions

# Scanning is faster than indexing until there have been this many searches.
_SCANS = 24
_MOST_CANDIDATES = 60
_WORD = re.compile(r"[a-z0-9_]+")


class TextSearch:
    """A growing list of texts, searched without regard to letter case."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._searches = 0
        self._indexed = 0
        self._positions: dict[str, list[int]] = defaultdict(list)
        self._answers: dict[tuple[int, str], bool] = {}

    def add(self, text: str) -> None:
        self.texts.append(text.lower())

    def find(self, value: str, start: int, end: int) -> Iterator[int]:
        """Positions from `start` up to `end` that mention `value`; of very many, the first and the last."""
        needle = value.lower()
        self._searches += 1
        if self._searches <= _SCANS:
            found = [at for at in range(start, min(end, len(self.texts))) if mentions(self.texts[at], needle)]
            yield from _ends(found, 0, len(found))
            return
        self._index()
        lists = [self._positions.get(word, []) for word in _WORD.findall(needle)]
        positions = min(lists, key=len) if lists else range(len(self.texts))
        for at in _ends(positions, bisect_left(positions, start), bisect_left(positions, end)):
            if (at, needle) not in self._answers:
                self._answers[at, needle] = mentions(self.texts[at], needle)
            if self._answers[at, needle]:
                yield at

    def _index(self) -> None:
        for at in range(self._indexed, len(self.texts)):
            for word in set(_WORD.findall(self.texts[at].replace("\\n", " "))):
                self._positions[word].append(at)
        self._indexed = len(self.texts)


def _ends(positions: list[int] | range, low: int, high: int) -> list[int]:
    if high - low <= _MOST_CANDIDATES:
        return list(positions[low:high])
    half = _MOST_CANDIDATES // 2
    return [*positions[low : low + half], *positions[high - half : high]]
