"""Measures what each sample takes from a target that spins on the clock."""

import contextlib
import statistics
import subprocess
import time
from pathlib import Path

from .attach import attached, compile_load
from .measure import LOADS, BenchError, Figures


def spin(target: subprocess.Popen[str], rates: list[int]) -> list[list[int]]:
    assert target.stdin and target.stdout
    print(*(10**9 // hertz for hertz in rates), file=target.stdin, flush=True)
    return [[int(gap) for gap in target.stdout.readline().split()] for _ in rates]


def mean_gap_us(gaps: list[int]) -> float:
    """Leaves out far shorter gaps, on time by chance, and far longer ones, when another program ran."""
    if len(gaps) < 50:
        raise BenchError(f"only {len(gaps)} gaps came on time: the machine is too busy")
    usual = statistics.median(gaps)
    return statistics.mean(gap for gap in gaps if usual / 4 < gap < usual * 4) / 1000


def sample_costs(records: dict[int, list[str]], seconds: int) -> list[Figures]:
    """For each rate's recorder: the µs that a sample takes from the target, and from the recorder.

    What an interrupt costs in a VM drifts within seconds, so all of them sample one target at once.
    """
    program = compile_load(LOADS / "gaps.c")
    rates = list(records)
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(
            subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        recorders = [
            stack.enter_context(attached(record, hertz, target.pid, Path(f"at-{hertz}")))
            for hertz, record in records.items()
        ]
        spin(target, rates)  # Lets the recorders load their tables.
        start_s, start_cpu = time.perf_counter(), [r.cpu_seconds() for r in recorders]
        spins = [spin(target, rates) for _ in range(seconds)]
        elapsed_s = time.perf_counter() - start_s
        costs = [
            {
                "gap": mean_gap_us([gap for gaps in spins for gap in gaps[i]]),
                "recorder": 1e6 * (recorder.cpu_seconds() - start_cpu[i]) / (elapsed_s * rates[i]),
            }
            for i, recorder in enumerate(recorders)
        ]
    return costs
