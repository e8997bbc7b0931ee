"""Reads the stacks of either tool's recording, so that one rule judges both."""

import re
from collections import Counter
from pathlib import Path

from .measure import BenchError, Figures, output_of

# Where the program, its threads and the dynamic loader start.
ROOTS = {"_start", "_dl_start_user", "clone", "__clone", "clone3", "__clone3", "thread_start"}
# Frame pointers lead only as far as these, and Go has starts of its own.
STARTS = ROOTS | {"__libc_start_call_main", "start_thread", "runtime.mcall", "runtime.mcall.abi0"}
STARTS |= {f"runtime.{name}{abi}" for name in ("goexit", "mstart", "rt0_go") for abi in ("", ".abi0")}
STARTS |= {"runtime.gopreempt_m", "runtime.preemptPark"}  # the scheduler's, as mcall is
UNNAMED = re.compile(r"^\[(unknown|jit)|\+0x[0-9a-f]+$")
# The loader's entry code, which ends by jumping to the program, is shorter than this.
LOADER_ENTRY_SIZE = 0x50


def is_loader_entry(name: str) -> bool:
    """That code's symbols have no size, so sprof gives an address there in place of a name."""
    module, _, address = name.partition("+0x")
    loader = re.search(r"/\S*/ld-linux\S*", Path("/proc/self/maps").read_text())
    if not address or not loader or module != Path(loader[0]).name:
        return False
    entry = int.from_bytes(Path(loader[0]).read_bytes()[24:32], "little")  # e_entry
    return 0 <= int(address, 16) - entry < LOADER_ENTRY_SIZE


def outermost_in_sprof(sprof: str, recording: str) -> Counter[str]:
    """The number of samples for each outermost function."""
    samples: Counter[str] = Counter()
    for line in output_of([sprof, "export", recording, "--format", "folded"]).splitlines():
        stack, _, count = line.rpartition(" ")
        samples[stack.partition(";")[0]] += int(count)
    return samples


def outermost_in_perf(recording: str) -> Counter[str]:
    """As for sprof. The depth limit is lifted, so that only perf's recording can cut a stack."""
    command = ["perf", "script", "-i", recording, "-F", "tid,ip,sym", "--no-inline"]
    text = output_of([*command, "--max-stack", "4096"])
    return Counter(sample.split()[-1] for sample in text.split("\n\n") if sample.strip())


def percent_rooted(outermost: Counter[str]) -> float:
    if not outermost:
        raise BenchError("the recording holds no samples")
    roots = [name for name in outermost if name in ROOTS or is_loader_entry(name)]
    return 100 * sum(outermost[name] for name in roots) / outermost.total()


def shares_of(stacks: Counter[tuple[str, ...]]) -> Figures:
    """For stacks with the leaf last. A chain of frame pointers may run on past its root."""
    if not stacks:
        raise BenchError("the recording holds no samples")
    whole = sum(n for stack, n in stacks.items() if STARTS & set(stack) or is_loader_entry(stack[0]))
    named = sum(n for stack, n in stacks.items() if not UNNAMED.search(stack[-1]))
    return {"whole": 100 * whole / stacks.total(), "named": 100 * named / stacks.total()}


def shares_in_sprof(sprof: str, recording: str) -> Figures:
    stacks: Counter[tuple[str, ...]] = Counter()
    export = [sprof, "export", recording, "--format", "folded", "--no-inline"]
    for line in output_of(export).splitlines():
        stack, _, count = line.rpartition(" ")
        stacks[tuple(stack.split(";"))] += int(count)
    return shares_of(stacks)


def shares_in_perf(recording: str) -> Figures:
    command = ["perf", "script", "-i", recording, "-F", "tid,ip,sym", "--no-inline"]
    samples = output_of([*command, "--max-stack", "4096"]).split("\n\n")
    names = (re.findall(r"^\t *[0-9a-f]+ (.*)", text, re.M) for text in samples if text.strip())
    return shares_of(Counter(tuple(reversed(stack)) or ("[unknown]",) for stack in names))
