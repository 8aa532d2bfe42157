"""Finding the texts that mention a value, in time that grows with the episode, not with its square."""

import re
from bisect import bisect_left
from collections import defaultdict

from tracelens.classify.values import mentions

# Scanning is faster than indexing until there have been this many searches.
_SCANS = 24
_MOST_CANDIDATES = 40
_PIECE = 4000
_OVERLAP = 200
_WORD = re.compile(r"[a-z0-9_]+|\w")


class TextSearch:
    """A growing list of texts, searched without regard to letter case."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._searches = 0
        # The index is of pieces of texts, so that confirming a hit never scans a large one.
        self._pieces: list[tuple[int, int]] = []
        self._first_pieces = [0]
        self._pieces_with: dict[str, list[int]] = defaultdict(list)

    def add(self, text: str) -> None:
        self.texts.append(text.lower())

    def find(self, value: str, start: int, end: int) -> list[int]:
        """Positions from `start` up to `end` that mention `value`; of very many, the first and the last."""
        needle, texts = value.lower(), self.texts
        end = min(end, len(texts))
        self._searches += 1
        if self._searches <= _SCANS or start >= end:
            found = [at for at in range(start, end) if needle in texts[at] and mentions(texts[at], needle)]
            return _ends(found, 0, len(found))
        self._index()
        lists = [self._pieces_with.get(word, []) for word in _WORD.findall(needle)]
        candidates = min(lists, key=len) if lists else range(len(self._pieces))
        low, high = (bisect_left(candidates, self._first_pieces[at]) for at in (start, end))
        pieces = (self._pieces[number] for number in _ends(candidates, low, high))
        hits = (
            at for at, offset in pieces if mentions(texts[at][offset : offset + _PIECE + _OVERLAP], needle)
        )
        return list(dict.fromkeys(hits))

    def _index(self) -> None:
        for at in range(len(self._first_pieces) - 1, len(self.texts)):
            text = self.texts[at]
            for offset in range(0, len(text), _PIECE):
                for word in set(_WORD.findall(text[offset : offset + _PIECE + _OVERLAP].replace("\\n", " "))):
                    self._pieces_with[word].append(len(self._pieces))
                self._pieces.append((at, offset))
            self._first_pieces.append(len(self._pieces))


def _ends(positions: list[int] | range, low: int, high: int) -> list[int]:
    if high - low <= _MOST_CANDIDATES:
        return list(positions[low:high])
    half = _MOST_CANDIDATES // 2
    return [*positions[low : low + half], *positions[high - half : high]]
