"""The table of results, in Markdown so that it can go into the docs as it is."""

import math
import os
import platform
import re
import statistics
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Target:
    text: str
    met: bool


@dataclass(frozen=True)
class Row:
    measure: str
    peer_name: str
    peer: float
    sprof: float
    target: Target | None = None
    peer_margin: float = 0
    sprof_margin: float = 0


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float  # half of the 95% interval


def median_of(values: list[float]) -> Estimate:
    """The interval lies between two ranks, so it assumes nothing about the distribution."""
    ranked = sorted(values)
    outside = max(0, round(len(ranked) / 2 - 0.98 * math.sqrt(len(ranked))) - 1)
    return Estimate(statistics.median(ranked), (ranked[-1 - outside] - ranked[outside]) / 2)


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}" if value >= 90 else f"{value:.3g}"


def format_estimate(value: float, margin: float) -> str:
    return f"{format_number(value)} ± {format_number(margin)}" if margin else format_number(value)


def format_ratio(row: Row) -> str:
    if row.peer == 0:
        return "-"
    ratio = row.sprof / row.peer
    return f"1/{format_number(1 / ratio)}" if 0 < ratio < 0.2 else f"{ratio:.2f}"


def cells_of(name: str, row: Row) -> list[str]:
    target = f"{row.target.text}: {'met' if row.target.met else 'MISSED'}" if row.target else ""
    figures = [format_estimate(row.peer, row.peer_margin), format_estimate(row.sprof, row.sprof_margin)]
    return [name, row.measure, row.peer_name, *figures, format_ratio(row), target]


def format_table(results: dict[str, list[Row]]) -> str:
    lines = [["Benchmark", "Measure", "Peer", "Peer's", "sprof's", "Ratio", "Target"]]
    lines += [cells_of(name, row) for name, rows in results.items() for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpu = model[1] if model else platform.machine()
    return f"{cpu}, {len(os.sched_getaffinity(0))} CPUs, Linux {platform.release()}"
