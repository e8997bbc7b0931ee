"""Reports on one and on ten million samples of the same stacks."""

from functools import partial

from ..measure import LOADS, Bench, output_of, time_and_memory
from ..table import Row, Target

COUNTS = ["1000000", "10000000"]


def run(bench: Bench) -> list[Row]:
    output_of([bench.sprof, "record", "--", "python3.11d", "-I", str(LOADS / "python_mix.py")])
    for count in COUNTS:
        output_of([bench.built_load("repeat"), "sprof.data", count, count])
    one, ten = bench.interleave(*(partial(time_and_memory, [bench.sprof, "report", count]) for count in COUNTS))
    linear = Target("at most 10", ten["time"] <= 10 * one["time"])
    flat = Target("at most 1.1", ten["memory"] <= 1.1 * one["memory"])
    return [
        Row("Report of 10 million samples, s", "1 million", one["time"], ten["time"], linear),
        Row("Report of 10 million samples, peak MB", "1 million", one["memory"], ten["memory"], flat),
    ]
