"""Sentences with links to the rows of the report's tables that they rest on."""

from typing import Any, NamedTuple

import pandas as pd


class Evidence(NamedTuple):
    file: str  # of an item
    row: dict[str, Any]  # the values by which it is known. Columns that the table lacks are passed over
    column: str = ""

    def anchor(self, shown: dict[str, Any]) -> str | None:
        """Return the id of the first such row, in the block that has the column."""
        if not self.row or "rows" not in shown.get(self.file, {}):
            return self.file if self.file in shown else None
        rows, blocks = shown[self.file]["rows"], shown[self.file]["table"].blocks
        for name, value in self.row.items():
            rows = (
                rows[rows[name].isna() if pd.isna(value) else rows[name].eq(value).fillna(False)]
                if name in rows
                else rows
            )
        names = [[f"{column.group}: {column.name}".removeprefix(": ") for column in block] for block in blocks]
        block = next((number for number, own in enumerate(names) if self.column in own), 0)
        return f"{self.file}-{block}-{rows.index[0]}" if len(rows) else self.file


class Figures(NamedTuple):
    """One system's numbers for a finding."""

    text: str
    evidence: Evidence


class Finding(NamedTuple):
    subject: str  # the text or direction that it is about; empty if it is about all
    conclusion: str
    measure: str  # what the numbers are of
    figures: list[Figures]

    def __str__(self) -> str:
        numbers = f" {self.measure}: {'; '.join(each.text for each in self.figures)}." if self.figures else ""
        return f"{self.subject}: " * bool(self.subject) + self.conclusion + numbers


def joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
