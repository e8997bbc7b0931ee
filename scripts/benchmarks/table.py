"""The table of results, in Markdown so that it can go into the docs as it is."""

import os
import platform
import re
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


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}" if value >= 90 else f"{value:.3g}"


def format_ratio(row: Row) -> str:
    if row.peer == 0:
        return "-"
    ratio = row.sprof / row.peer
    return f"1/{format_number(1 / ratio)}" if 0 < ratio < 0.2 else f"{ratio:.2f}"


def cells_of(name: str, row: Row) -> list[str]:
    target = f"{row.target.text}: {'met' if row.target.met else 'MISSED'}" if row.target else ""
    figures = [format_number(row.peer), format_number(row.sprof), format_ratio(row)]
    return [name, row.measure, row.peer_name, *figures, target]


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
