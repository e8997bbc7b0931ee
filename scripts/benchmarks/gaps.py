"""Measures what each sample takes from a target that spins on the clock."""

import contextlib
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .attach import attached, compile_load
from .measure import LOADS, BenchError, Figures


@contextlib.contextmanager
def spinning_target() -> Iterator[subprocess.Popen[str]]:
    program = compile_load(LOADS / "gaps.c")
    with subprocess.Popen(
        [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as target:
        yield target


def sample_gaps_ns(target: subprocess.Popen[str], hertz: int) -> list[int]:
    assert target.stdin and target.stdout
    print(10**9 // hertz, file=target.stdin, flush=True)
    return [int(gap) for gap in target.stdout.readline().split()]


def sample_cost(target: subprocess.Popen[str], record: list[str], hertz: int, seconds: int) -> Figures:
    """The mean gap in µs, and the recorder's percentage of a core, once it has loaded its tables."""
    with attached(record, hertz, target.pid, Path("recording")) as recorder:
        sample_gaps_ns(target, hertz)
        start_s, recorder_s = time.perf_counter(), recorder.cpu_seconds()
        gaps = [gap for _ in range(seconds) for gap in sample_gaps_ns(target, hertz)]
        share = (recorder.cpu_seconds() - recorder_s) / (time.perf_counter() - start_s)
    if len(gaps) < hertz * seconds / 4:
        raise BenchError(f"only {len(gaps)} gaps came on time: the machine is too busy")
    # Far shorter gaps are on time by chance, and in far longer ones another program ran too.
    usual = statistics.median_high(sorted(gaps)[-hertz * seconds :])
    kept = [gap for gap in gaps if usual / 4 < gap < usual * 4]
    return {"gap": statistics.mean(kept) / 1000, "recorder": 100 * share}
