"""Fields that are read as they stand: labels from a list, characters of an alphabet, and tokens."""

import numpy as np

from randtest.core.jit import kernel
from randtest.core.samples import Array
from randtest.formats.items import EMPTY, FOREIGN, Items
from randtest.formats.values.parser import (
    BLANK,
    FILL,
    WHITESPACE,
    Parser,
    UnreadableError,
    fields_of,
)

END = BLANK[0]
SLOT_BITS = 20
FNV_START, FNV_PRIME, SPREAD = 0xCBF29CE484222325, 0x100000001B3, 0x9E3779B97F4A7C15


class Labels(Parser):
    """Each field's place in the list, or FOREIGN. With `by_character`, each character is a field.

    A kernel looks each spelling up by its hash, and Python the ones that it has not met.
    """

    def __init__(self, items: Items, by_character: bool) -> None:
        self._items, self.unbroken = items, by_character
        self.values_per_field = float(not by_character)
        self._hashes = np.zeros(1 << SLOT_BITS, np.uint64)
        self._known = np.zeros(1 << SLOT_BITS, np.int32)

    def parse(self, text: bytes) -> tuple[Array, Array]:
        characters = np.frombuffer(text + BLANK, np.uint8)
        places, ends = np.empty((2, len(text)), np.int32)
        progress = np.zeros(3, np.int64)
        tables = self._hashes, self._known, places, ends, progress
        while (slot := _look_up(characters, self.unbroken, *tables)) >= 0:
            spelling = text[progress[1] : progress[2]].decode(errors="surrogateescape")
            self._known[slot] = self._items.meet(spelling)
        return places[: progress[0]], ends[: progress[0]]


class Alphabet(Labels):
    """Each character's index. One that is not in the alphabet is an error."""

    def __init__(self, alphabet: str) -> None:
        super().__init__(Items(alphabet), by_character=True)
        lone_range = "-" in alphabet[1:-1] and len(alphabet) < 10
        self._hint = "; one range is not spelt out, so list its characters" * lone_range

    def parse(self, text: bytes) -> tuple[Array, Array]:
        places, ends = super().parse(text)
        if places.min(initial=0) == FOREIGN:
            index = int(places.argmin())
            start = len(text) - len(text[ends[index - 1] + 1 if index else 0 :].lstrip(BLANK))
            raise UnreadableError(
                start, f"{self._items.stranger!r} is not in --alphabet{self._hint}"
            )
        return places, ends


class Tokens(Parser):
    """Each field's bytes, without the spaces around them."""

    def parse(self, text: bytes) -> tuple[Array, Array]:
        padding = WHITESPACE.encode()
        tokens = np.array(
            [it.replace(FILL, b"").strip(padding) for it in text.split(BLANK) if it], object
        )
        filled = tokens.astype(np.bool_)
        return tokens[filled], fields_of(text)[1::2][filled] - 1


@kernel
def _look_up(
    text: Array,
    by_character: bool,
    hashes: Array,
    known: Array,
    places: Array,
    ends: Array,
    progress: Array,
) -> int:
    """Goes on from `progress`: a count of values, and the start and stop of the next field.

    Returns -1 at the end, or else the slot that is to hold the place of that field.
    """
    count, at, slot = np.uint64(progress[0]), np.uint64(progress[1]), -1
    while at < np.uint64(text.size):
        start, digest = at, (np.uint64(FNV_START) ^ np.uint64(text[at])) * np.uint64(FNV_PRIME)
        at += np.uint64(1)
        if text[start] == END:
            continue
        while text[at] & 0xC0 == 0x80 if by_character else text[at] != END:
            digest = (digest ^ np.uint64(text[at])) * np.uint64(FNV_PRIME)
            at += np.uint64(1)
        index = digest * np.uint64(SPREAD) >> np.uint64(64 - SLOT_BITS)
        if hashes[index] != digest:
            hashes[index], slot = digest, int(np.int64(index))
            progress[1], progress[2] = start, at
            break
        place = known[index]
        places[count], ends[count] = place, at - np.uint64(1)
        count += np.uint64(place != EMPTY)
    progress[0] = count
    return slot
