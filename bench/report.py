"""Rows of results, and their tables."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    name: str
    group: str
    """Rows of one group share a line of the summary."""
    ours: float
    peer: str
    theirs: float
    allowed: float
    """The most that meets the target."""
    agrees: bool = True
    unit: str = "s"

    def __str__(self):
        verdict = "DIFFERS" if not self.agrees else "missed" if self.ours > self.allowed else ""
        return (
            f"{self.name:<62} {self.spell(self.ours)}  {self.peer:<11} {self.spell(self.theirs)} "
            f"{self.theirs / self.ours:8.2f}x  target {self.theirs / self.allowed:5.2f}x {verdict}"
        )

    def spell(self, amount):
        if self.unit == "trials":
            return f"{amount:11.1f}"
        if self.unit == "B":
            return f"{amount / 1e6:8.2f} MB"
        return f"{amount * 1e6:8.1f} us" if amount < 1e-3 else f"{amount * 1e3:8.2f} ms"


def print_rows(rows):
    print(f"\n{'case':<62} {'ours':>11}  {'fastest peer':<23} {'ratio':>9}")
    for row in sorted(rows, key=lambda row: row.allowed / row.ours):
        print(row)


def print_summary(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row.group].append(row)
    print("\n| Cases | Worst ratio | Median | Best | Target met |\n| --- | --- | --- | --- | --- |")
    for group, members in sorted(groups.items()):
        ratios = [row.theirs / row.ours for row in members]
        figures = " | ".join(f"{float(f'{pick(ratios):.3g}'):g}" for pick in (min, median, max))
        met = sum(row.ours <= row.allowed for row in members)
        print(f"| {group} | {figures} | {met} of {len(members)} |")
