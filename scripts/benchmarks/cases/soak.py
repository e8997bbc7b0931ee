"""Watches the recorder's memory over ten million samples with new stacks, from 20,000 processes."""

import re
import subprocess
import time
from pathlib import Path

from ..attach import compile_load, status_mb
from ..measure import Bench, BenchError, require_success
from ..table import Row, Target

LOAD = Path(__file__).resolve().parents[3] / "tests/workloads/new_stacks.c"
RECORD = ["record", "-e", "page-faults", "-c", "1", "--stack-size", "2K"]
ROTATE = ["--rotate", "10s", "--keep", "1"]


def run(bench: Bench) -> list[Row]:
    """One round is enough, since memory does not depend on how busy the machine is."""
    command = [bench.sprof, *RECORD, *ROTATE, compile_load(LOAD), "20000", "600"]
    sizes = []
    with open("errors", "w") as errors, subprocess.Popen(command, stderr=errors) as recorder:
        while recorder.poll() is None:
            sizes.append(status_mb(recorder.pid, "RssAnon"))
            time.sleep(0.01)
    messages = Path("errors").read_text()
    require_success(command, recorder.returncode, messages)
    closing = re.search(r"(\d+) samples in", messages)
    if not closing or int(closing[1]) < 10_000_000:
        raise BenchError(f"fewer than ten million samples were kept:\n{messages}")
    early, late = max(sizes[: len(sizes) // 2]), max(sizes[len(sizes) // 2 :])
    flat = Target("under 50, and at most 1.1", max(early, late) < 50 and late <= 1.1 * early)
    measure = f"Peak MB in the second half of {int(closing[1]):,} samples"
    return [Row(measure, "first half", early, late, flat)]
