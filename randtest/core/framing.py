"""Samples that come in records of one length: rows of a restart matrix, or lines of tokens."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Records:
    length: int
    first_line: int | None = None  # if each record is a line of text

    @property
    def noun(self) -> str:
        return "line" if self.first_line else "record"

    def name(self, index: int) -> str:
        return f"{self.noun} {self.number(index):,}"

    def number(self, index: int) -> int:
        """As a person counts."""
        return index + (self.first_line or 1)

    def name_position(self, position: int) -> str:
        number = position + 1
        ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number % 100 < 14 else number % 10, "th")
        what = "character" if self.first_line else "column"
        return f"position {position:,} (the {number:,}{ending} {what})"
