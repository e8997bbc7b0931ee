"""Records and reports Debian's debug Python under a mixed load, beside perf with DWARF stacks."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ..measure import LOADS, Bench, Figures, cost_of, recorder_cpu_of
from ..stacks import outermost_in_perf, outermost_in_sprof, percent_rooted
from ..table import Row, Target

RECORDING = "recording"
HERTZ = 999
LONG_RUN_S = 30
RECORD = ["record", "-e", "cpu-clock", "-F", str(HERTZ), "-o", RECORDING]
REPORT = ["report", "-i", RECORDING]
LOAD = ["--", "python3.11d", "-I", str(LOADS / "python_mix.py")]


def profile(record: list[str], report: list[str], read: Callable[[], Counter[str]]) -> Figures:
    cpu = recorder_cpu_of(record + LOAD)
    cost = cost_of(report)
    outermost = read()
    size = Path(RECORDING).stat().st_size
    Path(RECORDING).unlink()
    long_run = recorder_cpu_of([*record, *LOAD, str(LONG_RUN_S)])
    Path(RECORDING).unlink()
    return {
        "rooted": percent_rooted(outermost),
        "bytes": size / outermost.total(),
        "time": cost.wall_s,
        "memory": cost.peak_mb,
        "cpu": 1e6 * cpu.whole_s / outermost.total(),
        "steady": 1e6 * cpu.steady_s / outermost.total(),
        "long": 1e6 * long_run.steady_s / (LONG_RUN_S * HERTZ),
    }


def run(bench: Bench) -> list[Row]:
    perf, sprof = bench.interleave(
        lambda: profile(
            ["perf", *RECORD, "--call-graph", "dwarf"],
            ["perf", *REPORT, "--stdio"],
            lambda: outermost_in_perf(RECORDING),
        ),
        lambda: profile(
            [bench.sprof, *RECORD],
            [bench.sprof, *REPORT],
            lambda: outermost_in_sprof(bench.sprof, RECORDING),
        ),
    )

    def row(measure: str, figure: str, target: str, limit: float) -> Row:
        met = sprof[figure] <= limit * perf[figure]
        return Row(measure, "perf", perf[figure], sprof[figure], Target(f"at most {target}", met))

    rooted = Target("99% or more", sprof["rooted"] >= 99)
    return [
        Row("Stacks that reach the root, %", "perf", perf["rooted"], sprof["rooted"], rooted),
        row("Bytes a sample", "bytes", "1/200", 1 / 200),
        row("Default report, s", "time", "1/20", 1 / 20),
        row("Default report, peak MB", "memory", "1/2", 1 / 2),
        row("Recorder CPU a sample, whole run, µs", "cpu", "1", 1),
        row("Recorder CPU a sample, steady, µs", "steady", "1", 1),
        row(f"Recorder CPU a sample, steady over {LONG_RUN_S} s, µs", "long", "1", 1),
    ]
