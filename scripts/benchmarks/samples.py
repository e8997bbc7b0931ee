"""When either tool took its samples, in ns of CLOCK_MONOTONIC."""

from dataclasses import dataclass
from pathlib import Path

from .measure import Bench, output_of


@dataclass(frozen=True)
class SampleReader:
    program: str

    def times_ns(self, record: list[str], file: Path) -> list[int]:
        """For a file that the command `record` wrote."""
        if record[0] != "perf":
            return sorted(map(int, output_of([self.program, str(file)]).split()))
        text = output_of(["perf", "script", "-i", str(file), "-F", "time", "--ns", "-G"])
        return sorted(int(time.rstrip(":").replace(".", "")) for time in text.split())


def build_sample_reader(bench: Bench) -> SampleReader:
    return SampleReader(bench.built_load("sample_times"))
