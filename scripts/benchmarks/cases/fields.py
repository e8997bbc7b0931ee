"""How many memory instructions get a field, how many of those are right, and how long it takes."""

import platform
import subprocess
import sys
from bisect import bisect_right
from collections import Counter
from functools import partial
from typing import NamedTuple

from ..layouts import Layouts
from ..measure import LOADS, Bench, BenchError, output_of, time_and_memory
from ..table import Row, Target

DUKTAPE = "/usr/share/duktape"
# Duktape's source reads a string's header as any other, since the two begin with the same fields.
HEADER, STRING_HEADER = "duk_heaphdr", "duk_heaphdr_string"
PERF_ON_BINUTILS = 76.6  # published; the perf at hand has no data types


class Access(NamedTuple):
    is_on_stack: bool
    reason: str
    type: str
    field: str


def accesses_in(bench: Bench, binary: str) -> dict[int, Access]:
    listing = output_of([bench.built_load("list_fields"), binary])
    rows = (line.split("\t") for line in listing.splitlines())
    return {int(row[0], 16): Access(row[1] == "1", *row[2:5]) for row in rows}


def coverage(bench: Bench, name: str, binary: str, has_target: bool = True) -> list[Row]:
    off_stack = [a for a in accesses_in(bench, binary).values() if not a.is_on_stack]
    described = [a for a in off_stack if a.reason != "no debug information"]
    rows = []
    for label, counted in ("", off_stack), (", with debug information", described):
        share = 100 * sum(not access.reason for access in counted) / len(counted)
        is_last = bool(label) or len(described) > 0.99 * len(off_stack)
        target = Target("80 or more", share >= 80) if is_last and has_target else None
        measure = f"{name}{label}: named, %"
        rows.append(Row(measure, "perf on binutils", PERF_ON_BINUTILS, share, target))
        if is_last:
            break
    return rows


def trace(command: list[str]) -> tuple[Counter[tuple[int, int]], str]:
    """How often each instruction touched each address, and what the command printed."""
    lackey = ["valgrind", "--tool=lackey", "--trace-mem=yes", "--basic-counts=no", "-q"]
    counts: Counter[tuple[bytes, bytes]] = Counter()
    with subprocess.Popen(lackey + command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout and run.stderr
        instruction = b""
        for line in run.stderr:
            if line.startswith(b"I"):
                instruction = line
            elif line.startswith(b" "):
                counts[instruction, line] += 1
        printed = run.stdout.read().decode()
    touched: Counter[tuple[int, int]] = Counter()
    for lines, count in counts.items():
        code, data = (int(line[3 : line.index(b",")], 16) for line in lines)
        touched[code, data] += count
    return touched, printed


def accuracy(bench: Bench, compiler: str) -> list[Row]:
    source = LOADS / "duktape"
    flags = ["-O2", "-g", "-fno-pie", "-no-pie", "-include", f"{DUKTAPE}/duktape.c"]
    # Valgrind 3.19 cannot read clang's DWARF 5.
    flags += ["-gdwarf-4"] if compiler == "clang" else []
    output_of([compiler, *flags, str(source / "census.c"), "-o", "census", "-lm"])
    command = ["./census", (source / "mix.js").read_text()]
    *census, digest = output_of([*command, "objects"]).splitlines()
    touched, printed = trace(command)
    if printed.strip() != digest:
        raise BenchError("the traced run of Duktape allocated differently")
    layouts = Layouts("census")
    objects = [(start, size, kind) for start, size, kind in layouts.globals() if size < 1 << 20]
    for line in census:
        address, length, name = line.split("\t")
        objects.append((int(address, 16), int(length), layouts.named[name]))
    objects.sort(key=lambda found: found[0])
    starts = [found[0] for found in objects]
    accesses = accesses_in(bench, "census")
    tally: Counter[str] = Counter()
    wrong: Counter[tuple[int, str]] = Counter()
    judged = set()
    for (code, data), count in touched.items():
        start, size, kind = objects[bisect_right(starts, data) - 1]
        access = accesses.get(code)
        if not access or not start <= data < start + size:
            continue
        tally["known"] += count
        if access.reason:
            continue
        tally["named"] += count
        judged.add(code)
        confirms = partial(layouts.confirms, kind, data - start)
        if confirms(access.type, access.field):
            tally["strict"] += count
        elif access.type != HEADER or not confirms(STRING_HEADER, access.field):
            wrong[code, f"{access.type}.{access.field} in {layouts.name(kind)}"] += count
    for (code, claim), count in wrong.most_common(5):
        print(f"{compiler}: {code:#x} is not {claim}, {count} times", file=sys.stderr)
    right = 100 - 100 * wrong.total() / tally["named"]
    strict = 100 * tally["strict"] / tally["named"]
    always = 100 - 100 * len({code for code, _ in wrong}) / len(judged)
    what = f"Duktape by {compiler}"
    return [
        *coverage(bench, what, "census"),
        Row(f"{what}: accesses named", "lackey", tally["known"], tally["named"]),
        Row(f"{what}: of those right, %", "lackey", 100, right, Target("99 or more", right >= 99)),
        Row(f"{what}: with its two headers apart, %", "lackey", 100, strict),
        Row(f"{what}: instructions always right, %", "lackey", 100, always),
    ]


def speed(bench: Bench, name: str, *arguments: str) -> Row:
    output_of([bench.sprof, "record", "-e", "cpu-clock", "--", "python3.11d", "-I", *arguments])
    report = [bench.sprof, "report"]
    usual, by_field = bench.interleave(
        partial(time_and_memory, report), partial(time_and_memory, [*report, "--by", "field"])
    )
    times = usual["time"], by_field["time"]
    target = Target("at most 3", times[1] <= 3 * times[0])
    return Row(f"python3.11d, {name}: --by field, s", "the default report", *times, target)


def run(bench: Bench) -> list[Row]:
    libc = f"/usr/lib/{platform.machine()}-linux-gnu/libc.so.6"
    return [
        *coverage(bench, "python3.11d", "/usr/bin/python3.11d"),
        *coverage(bench, "sprof", bench.sprof),
        *coverage(bench, "libc", libc, has_target=False),
        *accuracy(bench, "gcc"),
        *accuracy(bench, "clang"),
        speed(bench, "mixed load", str(LOADS / "python_mix.py")),
        # Few samples make the default report quick, and still need the walk over all units.
        speed(bench, "start-up alone", "-c", "pass"),
    ]
