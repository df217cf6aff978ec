"""Tables of results, in the form that `bench-NAME --json` prints, as text or Markdown."""

import argparse
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

# A pair is a number and how many decimals to show.
Cell = str | int | tuple[float, int]


@dataclass
class Target:
    what: str
    value: float
    relation: str
    bound: float
    met: bool

    def __str__(self) -> str:
        return f"{self.what}: {self.value:.2f}, target {self.relation} {self.bound:g}"


def at_most(what: str, value: float, bound: float) -> Target:
    return Target(what, value, "at most", bound, value <= bound)


def at_least(what: str, value: float, bound: float) -> Target:
    return Target(what, value, "at least", bound, value >= bound)


@dataclass
class Plot:
    """Columns to draw against another, each named by its heading."""

    x: str
    lines: list[str]
    y_label: str
    log_x: bool = False
    log_y: bool = False


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str | float]] = field(default_factory=list)
    shown: list[list[str]] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    plot: Plot | None = None
    name: str = ""

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Table":
        targets = [Target(**target) for target in fields["targets"]]
        plot = Plot(**fields["plot"]) if fields.get("plot") else None
        return Table(**{**fields, "targets": targets, "plot": plot})

    def add_row(self, *cells: Cell) -> None:
        self.rows.append([cell[0] if isinstance(cell, tuple) else cell for cell in cells])
        self.shown.append([f"{c[0]:.{c[1]}f}" if isinstance(c, tuple) else str(c) for c in cells])

    def _padded(self) -> list[list[str]]:
        return [row + [""] * (len(self.columns) - len(row)) for row in [self.columns, *self.shown]]

    def text(self) -> str:
        rows = self._padded()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        grid = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in rows
        ]
        remarks = [f"{'met' if t.met else 'MISSED':6}  {t}" for t in self.targets] + self.notes
        parts = ["\n".join(f"  {line}" for line in part) for part in (grid, remarks) if part]
        return "\n\n".join([self.title, *parts]) + "\n"

    def markdown(self) -> str:
        grid = [f"| {' | '.join(row)} |" for row in self._padded()]
        grid.insert(1, "|---|" + "--:|" * (len(self.columns) - 1))
        targets = [f"- {'Met' if t.met else '**Missed**'}: {t}." for t in self.targets]
        parts = ["\n".join(part) for part in (grid, targets, self.notes) if part]
        return "\n\n".join([f"### {self.title}", *parts]) + "\n"


def run_suite(measurements: Mapping[str, Callable[[], Table]]) -> None:
    """The whole of main for a suite written in Python: [--json] [--list] [TABLE...]."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("tables", nargs="*")
    options = parser.parse_args()
    for unknown in set(options.tables) - set(measurements):
        parser.error(f"no table {unknown}: see --list")
    tables = []
    for name in options.tables or measurements:
        if options.list:
            print(name)
        elif options.json:
            tables.append({**asdict(measurements[name]()), "name": name})
        else:
            print(measurements[name]().text(), flush=True)
    if options.json:
        print(json.dumps({"tables": tables}))
