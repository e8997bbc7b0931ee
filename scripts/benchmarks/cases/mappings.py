"""The recorder's time and memory for a target with very many mappings of code, and 300 children."""

import os
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from ..attach import PERF_RECORD, compile_load, status_mb
from ..measure import LOADS, Bench, Figures, own_cpu_seconds, require_success
from ..table import Row, Target

CHILDREN = 300
FILES = 20_000


def cost(command: list[str]) -> Figures:
    peak_mb = 0.0
    with open("errors", "w") as errors, subprocess.Popen(command, stderr=errors) as recorder:
        while not os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            peak_mb = max(peak_mb, status_mb(recorder.pid, "RssAnon"))
            time.sleep(0.005)
        seconds = own_cpu_seconds(recorder.pid)
    require_success(command, recorder.returncode, Path("errors").read_text())
    return {"time": seconds, "memory": peak_mb}


def run(bench: Bench) -> list[Row]:
    library = compile_load(LOADS / "mappings.c", "-s", "-shared", "-fPIC", "-g0")
    Path("files").mkdir()
    for number in range(FILES):
        shutil.copy(library, f"files/{number}")
    program = compile_load(LOADS / "mappings.c")
    rows = []
    loads: list[tuple[int, list[str]]] = [(FILES, []), (10 * FILES, []), (FILES, ["files"])]
    for count, folder in loads:
        load = ["--", program, str(count), str(CHILDREN), *folder]
        perf, sprof = bench.interleave(
            partial(cost, [*PERF_RECORD, "-F", "999", "-o", "perf.data", *load]),
            partial(cost, [bench.sprof, "record", "-o", "recording", *load]),
        )
        what = f"{count:,} {'libraries' if folder else 'mappings'}"
        bounded = Target("under 50", sprof["memory"] < 50)
        rows.append(Row(f"Recorder CPU s, {what}", "perf", perf["time"], sprof["time"]))
        rows.append(Row(f"Peak MB, {what}", "perf", perf["memory"], sprof["memory"], bounded))
    return rows
