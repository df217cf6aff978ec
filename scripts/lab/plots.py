"""Draws a table as an SVG file that is small and the same for the same figures."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from lab.report import Plot, Table

_MARKERS = "os^vDx+*"


def draw(table: Table, plot: Plot, path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), tight_layout=True)
    axes = figure.add_subplot(title=table.title, xlabel=plot.x, ylabel=plot.y_label)
    x = table.columns.index(plot.x)
    for number, line in enumerate(plot.lines):
        y = table.columns.index(line)
        rows = [row for row in table.rows if y < len(row) and isinstance(row[y], int | float)]
        marker = _MARKERS[number % len(_MARKERS)]
        axes.plot([r[x] for r in rows], [r[y] for r in rows], marker=marker, ms=4, label=line)
    for logarithmic, set_scale, axis in (
        (plot.log_x, axes.set_xscale, axes.xaxis),
        (plot.log_y, axes.set_yscale, axes.yaxis),
    ):
        if logarithmic:
            set_scale("log")
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "flowsign"}):
        figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
