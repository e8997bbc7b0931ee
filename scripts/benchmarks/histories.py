"""Writes a perf.data of branch histories that follow a real binary's control flow."""

import random
import re
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .measure import output_of

DEPTH = 32
DISTINCT_HISTORIES = 50_000
BASE = 0x400000  # where a program that is not position-independent starts
PID = 1000

RECORD_COMM, RECORD_SAMPLE, RECORD_MMAP2, RECORD_ROUND = 3, 9, 10, 68
USER_MODE = 2
SAMPLE_IP_TID_TIME_PERIOD_BRANCHES = 0x907
BRANCH_USER_ANY = 0x9
MISPREDICTED, PREDICTED, CYCLES_SHIFT = 1, 2, 4
HEADER_SIZE, ATTR_SIZE = 104, 112


def taken_branches(binary: str, stop_address: int) -> Iterator[tuple[int, int]]:
    """An endless seeded walk over x86-64 code, in which each conditional has a bias of its own."""
    listing = output_of(
        ["objdump", "-dj.text", "--no-show-raw-insn", f"--stop-address={stop_address}", binary]
    )
    starts = [int(start, 16) for start in re.findall(r"^([0-9a-f]+) <", listing, re.MULTILINE)]
    code = re.findall(r"^ +([0-9a-f]+):\t(\S+) *(?:([0-9a-f]+) <)?", listing, re.MULTILINE)
    addresses = [int(address, 16) for address, _, _ in code]
    index_of = {address: index for index, address in enumerate(addresses)}
    chance = random.Random(1)
    biases = [chance.choice((0.02, 0.3, 0.9)) for _ in code]
    returns: list[int] = []
    at = 0
    while True:
        _, name, target = code[at]
        is_last = at + 1 == len(code)
        jumps = name == "jmp" or (name.startswith("j") and chance.random() < biases[at])
        if not (jumps or is_last or name in ("call", "ret")):
            at += 1
            continue
        to = index_of.get(int(target, 16)) if target else None
        if name == "ret" and returns:
            to = returns.pop()
        elif name == "call" and not is_last:
            returns.append(at + 1)
        # Leaving now and then keeps the walk out of endless recursion.
        if to is None or chance.random() < 0.001:
            to = index_of[chance.choice(starts)]
        yield addresses[at], addresses[to]
        at = to


def record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, USER_MODE, 8 + len(body)) + body


def write_histories(path: Path, binary: str, sample_count: int) -> None:
    walk = taken_branches(binary, BASE + 0x60000)
    chance = random.Random(2)
    histories = []
    for _ in range(DISTINCT_HISTORIES):
        entries = list(islice(walk, DEPTH))[::-1]
        packed = struct.pack("<Q", DEPTH)
        for source, target in entries:
            guess = MISPREDICTED if chance.random() < 0.03 else PREDICTED
            packed += struct.pack("<3Q", source, target, guess | (1 + source % 20) << CYCLES_SHIFT)
        histories.append((entries[0][1], packed))

    attr = struct.pack("<IIQQQ", 0, ATTR_SIZE, 0, 100_003, SAMPLE_IP_TID_TIME_PERIOD_BRANCHES)
    attr = (attr.ljust(72, b"\0") + struct.pack("<Q", BRANCH_USER_ANY)).ljust(ATTR_SIZE + 16, b"\0")
    mapping = struct.pack("<IIQQQ24xII", PID, PID, BASE, Path(binary).stat().st_size, 0, 5, 2)
    start = HEADER_SIZE + len(attr)
    with path.open("wb") as out:
        out.write(bytes(HEADER_SIZE) + attr)
        out.write(record(RECORD_COMM, struct.pack("<II", PID, PID) + b"walk\0"))
        out.write(record(RECORD_MMAP2, mapping + binary.encode() + b"\0"))
        for number in range(sample_count):
            ip, packed = histories[number % DISTINCT_HISTORIES]
            head = struct.pack("<QIIQQ", ip, PID, PID, 100_000 * (number + 1), 100_003)
            out.write(record(RECORD_SAMPLE, head + packed))
            if number % 500 == 0:
                out.write(record(RECORD_ROUND, b""))
        sections = (HEADER_SIZE, len(attr), start, out.tell() - start)
        out.seek(0)
        out.write(struct.pack("<8s6Q", b"PERFILE2", HEADER_SIZE, len(attr), *sections))
