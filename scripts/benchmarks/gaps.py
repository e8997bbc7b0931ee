"""Measures what each sample takes from a target that spins on the clock."""

import bisect
import contextlib
import statistics
import subprocess
import time
from pathlib import Path

from .attach import attached, compile_load
from .measure import LOADS, BenchError, Figures
from .samples import SampleReader

Gap = tuple[int, int]  # its start and its end, in ns


def spin(target: subprocess.Popen[str]) -> list[Gap]:
    assert target.stdin and target.stdout
    print(file=target.stdin, flush=True)
    times = list(map(int, target.stdout.readline().split()))
    return list(zip(times[::2], times[1::2]))


def count_between(times: list[int], start: int, end: int) -> int:
    return bisect.bisect_right(times, end) - bisect.bisect_left(times, start)


def lengths_by_recorder(gaps: list[Gap], sample_times: list[list[int]]) -> list[list[int]]:
    """A gap belongs to the recorder whose sample falls in it, if there is just one."""
    lengths: list[list[int]] = [[] for _ in sample_times]
    for start, end in gaps:
        counts = [count_between(times, start, end) for times in sample_times]
        if sum(counts) == 1:
            lengths[counts.index(1)].append(end - start)
    return lengths


def mean_gap_us(lengths: list[int]) -> float:
    """Leaves out far longer gaps, in which another program ran too."""
    if len(lengths) < 50:
        raise BenchError(f"only {len(lengths)} samples had a gap of their own")
    usual = statistics.median(lengths)
    return statistics.mean(length for length in lengths if length < usual * 4) / 1000


def steady_sum(readings: list[float]) -> float:
    """Leaves out the dearest second: the first sample in the kernel makes sprof list its symbols."""
    steps = sorted(after - before for before, after in zip(readings, readings[1:]))
    return sum(steps[:-1]) * len(steps) / (len(steps) - 1)


def sample_costs(reader: SampleReader, records: dict[int, list[str]], seconds: int) -> list[Figures]:
    """For each rate's recorder: the µs that a sample takes from the target, and from the recorder.

    What an interrupt costs in a VM drifts within seconds, so all of them sample one target at once.
    """
    program = compile_load(LOADS / "gaps.c")
    files = {hertz: Path(f"at-{hertz}") for hertz in records}
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(
            subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        recorders = [
            stack.enter_context(attached(record, hertz, [target.pid], files[hertz]))
            for hertz, record in records.items()
        ]
        spin(target)  # Lets the recorders load their tables.
        start_ns, gaps = time.monotonic_ns(), []
        cpu = [[recorder.cpu_seconds() for recorder in recorders]]
        for _ in range(seconds):
            gaps += spin(target)
            cpu.append([recorder.cpu_seconds() for recorder in recorders])
        end_ns = time.monotonic_ns()
    sample_times = [reader.times_ns(record, files[hertz]) for hertz, record in records.items()]
    lengths = lengths_by_recorder(gaps, sample_times)
    return [
        {
            "gap": mean_gap_us(lengths[i]),
            "recorder": 1e6 * steady_sum([row[i] for row in cpu]) / count_between(times, start_ns, end_ns),
        }
        for i, times in enumerate(sample_times)
    ]
