"""Reports about 100,000 samples of a generated program with 20,000 functions, beside perf."""

import json
from functools import partial
from pathlib import Path

from ..measure import Bench, output_of, time_and_memory
from ..table import Row, Target

FUNCTIONS = 20_000
CPU_SECONDS = 5
RECORD = ["record", "-e", "cpu-clock", "-c", "50000", "--call-graph", "fp"]


def build_program() -> str:
    lines = ["#include <time.h>", "unsigned sum;"]
    lines += [
        f"void f{n}(void) {{ for (int i = 0; i < 500; i++) sum += i ^ {n}; }}"
        for n in range(FUNCTIONS)
    ]
    lines.append(f"int main(void) {{ while (clock() < {CPU_SECONDS} * CLOCKS_PER_SEC) {{")
    lines += [f"f{n}();" for n in range(FUNCTIONS)]
    Path("many.c").write_text("\n".join([*lines, "} }\n"]))
    output_of(["cc", "-O0", "-g", "many.c", "-o", "many"])
    return "./many"


def run(bench: Bench) -> list[Row]:
    program = build_program()
    for tool, recording in (("perf", "perf.data"), (bench.sprof, "sprof.data")):
        output_of([tool, *RECORD, "-o", recording, "--", program])
    perf, sprof = bench.interleave(
        partial(time_and_memory, ["perf", "report", "-i", "perf.data", "--stdio"]),
        partial(time_and_memory, [bench.sprof, "report"]),
    )
    report = json.loads(output_of([bench.sprof, "report", "--format", "json"]))
    size = f"{report['events'][0]['samples']:,} samples in {len(report['rows']):,} functions"
    quick = Target("quicker than the run", sprof["time"] < CPU_SECONDS)
    return [
        Row(f"Default report of {size}, s", "perf", perf["time"], sprof["time"], quick),
        Row("Default report, peak MB", "perf", perf["memory"], sprof["memory"]),
    ]
