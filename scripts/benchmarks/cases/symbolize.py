"""Names random instructions of three large binaries, beside GNU's and LLVM's addr2line."""

import platform
from functools import partial
from pathlib import Path

from ..agreement import GNU, LLVM, commands_for, compare, instructions_of, write_addresses
from ..measure import Bench, Figures, time_and_memory
from ..table import Row, Target

COUNT = 50_000
LIBRARIES = f"/usr/lib/{platform.machine()}-linux-gnu"
BINARIES = {
    "python3.11d": "/usr/bin/python3.11d",
    "libc": f"{LIBRARIES}/libc.so.6",
    "libstdc++": f"{LIBRARIES}/debug/libstdc++.so.6",
}


def measure(command: list[str]) -> Figures:
    # The peers write each answer by itself, so a pipe would slow them more than sprof.
    return time_and_memory(["sh", "-c", 'exec "$@" > /dev/null', "sh", *command])


def at_most(what: str, peer_name: str, peer: float, ours: float, limit: float) -> Row:
    return Row(what, peer_name, peer, ours, Target(f"at most {limit}", ours <= limit * peer))


def rows_for(bench: Bench, name: str, binary: str) -> list[Row]:
    instructions = instructions_of(binary)
    usual = write_addresses(Path("usual"), instructions, COUNT)
    tenfold = write_addresses(Path("tenfold"), instructions, 10 * COUNT)
    agreed = compare(bench.sprof, binary, usual)
    commands = commands_for(bench.sprof, binary, usual)
    commands.append(commands_for(bench.sprof, binary, tenfold)[0])
    ours, gnu, llvm, large = bench.interleave(*(partial(measure, c) for c in commands))
    quicker, peer = min((GNU, gnu), (LLVM, llvm), key=lambda pair: pair[1]["time"])
    between = ("each other", agreed.between_peers)
    enough = Target("99.9% or more", agreed.by_part >= 99.9)
    return [
        Row(f"{name}: names and lines each as a peer's, %", *between, agreed.by_part, enough),
        Row(f"{name}: whole answer as a peer's, %", *between, agreed.whole),
        Row(f"{name}: whole answer as GNU's, %", *between, agreed.with_gnu),
        at_most(f"{name}: time, s", quicker, peer["time"], ours["time"], 0.5),
        at_most(f"{name}: peak MB", quicker, peer["memory"], ours["memory"], 1),
        at_most(f"{name}: ten times as many, s", "itself", ours["time"], large["time"], 10),
        Row(f"{name}: ten times as many, peak MB", "itself", ours["memory"], large["memory"]),
    ]


def run(bench: Bench) -> list[Row]:
    return [row for name, binary in BINARIES.items() for row in rows_for(bench, name, binary)]
