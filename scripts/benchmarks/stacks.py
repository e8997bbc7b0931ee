"""Reads the stacks of either tool's recording, so that one rule judges both."""

from collections import Counter

from .measure import BenchError, output_of

# Where the program, its threads and the dynamic loader start.
ROOTS = {"_start", "_dl_start_user", "clone", "__clone", "clone3", "__clone3", "thread_start"}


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
    return 100 * sum(outermost[name] for name in ROOTS) / outermost.total()
