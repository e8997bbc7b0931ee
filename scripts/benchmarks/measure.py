"""Runs commands and measures what they cost."""

import ctypes
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LOADS = Path(__file__).resolve().parent / "loads"

Figures = dict[str, float]


class BenchError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Bench:
    build: Path
    rounds: int

    @property
    def sprof(self) -> str:
        return str(self.build / "sprof")

    def built_load(self, name: str) -> str:
        """A program of `loads` that uses sprof's libraries."""
        output_of(["cmake", "--build", str(self.build), "--target", name])
        return str(self.build / "scripts/benchmarks" / name)

    def interleave(self, *contenders: Callable[[], Figures]) -> list[Figures]:
        """The median of each figure for each contender.

        They take turns, and the order reverses each round, so that drift favours none.
        """
        turns: list[tuple[Callable[[], Figures], list[Figures]]] = [(c, []) for c in contenders]
        for number in range(self.rounds):
            for contender, runs in reversed(turns) if number % 2 else turns:
                runs.append(contender())
        return [
            {name: statistics.median(run[name] for run in runs) for name in runs[0]}
            for _, runs in turns
        ]


def require_success(command: list[str], status: int, errors: str) -> None:
    if status != 0:
        raise BenchError(f"{shlex.join(command)} exited with {status}:\n{errors.strip()}")


def output_of(command: list[str]) -> str:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    require_success(command, done.returncode, done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Cost:
    wall_s: float
    peak_mb: float


def cost_of(command: list[str]) -> Cost:
    # A child's peak memory starts at its parent's, so the small GNU time must be the parent.
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        start = time.perf_counter()
        output_of(["time", "--format=%M", f"--output={peak_kib.name}", *command])
        return Cost(time.perf_counter() - start, int(peak_kib.read()) * 1024 / 1e6)


def time_and_memory(command: list[str]) -> Figures:
    cost = cost_of(command)
    return {"time": cost.wall_s, "memory": cost.peak_mb}


def own_cpu_seconds(pid: int) -> float:
    """User and kernel time of all the threads that a process ever had, without its children."""
    clock = ctypes.c_int()
    error = ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    if error:
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)


@dataclass(frozen=True)
class RecorderCpu:
    whole_s: float  # from the recorder's exec to its exit
    steady_s: float  # between the target's first and last lines of output


def recorder_cpu_of(command: list[str]) -> RecorderCpu:
    """Runs a recorder whose target prints one line as it starts and another as it ends."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as recorder:
            assert recorder.stdout
            marks = [own_cpu_seconds(recorder.pid) for _ in recorder.stdout]
            # The clock of a process that has exited stays readable until it is reaped.
            os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOWAIT)
            whole_s = own_cpu_seconds(recorder.pid)
        errors.seek(0)
        require_success(command, recorder.returncode, errors.read())
    if len(marks) < 2:
        raise BenchError(f"the target of {shlex.join(command)} did not mark its start and end")
    return RecorderCpu(whole_s, marks[-1] - marks[0])
