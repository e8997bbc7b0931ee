"""Builds targets, and attaches recorders to them."""

import contextlib
import json
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .measure import BenchError, output_of, own_cpu_seconds, require_success
from .users import may_sample_kernel

PERF_RECORD = ["perf", "record", "--no-buildid", "--no-bpf-event", "--clockid", "monotonic"]


def perf_user_options() -> list[str]:
    """For DWARF stacks perf asks for the kernel's frames, even where that is refused."""
    return [] if may_sample_kernel() else ["--user-callchains"]


def compile_load(source: Path, *flags: str) -> str:
    command = ["cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", *flags]
    output_of([*command, "-o", source.stem, str(source)])
    return f"./{source.stem}"


def await_file(path: Path, writer: subprocess.Popen[bytes], text: bytes = b"") -> None:
    """Waits until the file holds something, and the text if one is given."""
    while not path.exists() or path.stat().st_size == 0 or text and text not in path.read_bytes():
        if writer.poll() is not None:
            raise BenchError(f"{writer.args!r} ended before it wrote {path}")
        time.sleep(0.01)


def status_mb(pid: int, field: str) -> float:
    """A field of /proc/PID/status, or 0 once the process has ended."""
    size = re.search(rf"^{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.M)
    return int(size[1]) * 1024 / 1e6 if size else 0


def lost_by_sprof(sprof: str, file: Path) -> float:
    report = json.loads(output_of([sprof, "report", "--format", "json", str(file)]))
    return float(report["summary"]["lost"])


def lost_by_perf(file: Path) -> float:
    statistics = output_of(["perf", "report", "--stats", "-i", str(file)])
    return max(map(int, re.findall(r"LOST\w* events:\s*(\d+)", statistics)), default=0)


def lost_by(record: list[str], file: Path) -> float:
    return lost_by_perf(file) if record[0] == "perf" else lost_by_sprof(record[0], file)


@dataclass(frozen=True)
class Recorder:
    """A recorder that is attached, or none."""

    pid: int = 0

    def cpu_seconds(self) -> float:
        return own_cpu_seconds(self.pid) if self.pid else 0

    def peak_mb(self) -> float:
        return status_mb(self.pid, "VmHWM") if self.pid else 0


@contextlib.contextmanager
def attached(record: list[str], hertz: int, pids: list[int], file: Path) -> Iterator[Recorder]:
    """Samples cpu-clock into the file. With no command, nothing is attached."""
    if not record:
        yield Recorder()
        return
    file.unlink(missing_ok=True)
    command = [*record, "-e", "cpu-clock", "-F", str(hertz), "-o", str(file)]
    command += ["-p", ",".join(map(str, pids))]
    command += perf_user_options() if record[0] == "perf" else []
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors) as recorder:
            try:
                try:
                    await_file(file, recorder)
                except BenchError as error:
                    errors.seek(0)
                    raise BenchError(f"{error}:\n{errors.read().strip()}") from None
                yield Recorder(recorder.pid)
            finally:
                recorder.send_signal(signal.SIGINT)
        errors.seek(0)
        # perf ends by raising the signal again.
        if recorder.returncode != -signal.SIGINT:
            require_success(command, recorder.returncode, errors.read())
