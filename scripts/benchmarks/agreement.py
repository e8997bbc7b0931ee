"""Compares sprof symbolize with GNU's and LLVM's addr2line on random instructions of a binary.

As a program it takes SPROF BINARY COUNT, and prints the percentage that agree.
"""

import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from .measure import BenchError, output_of

GNU = "addr2line"
LLVM = "llvm-addr2line-14"


@dataclass(frozen=True)
class Answer:
    """Each is innermost first."""

    functions: list[str]
    lines: list[str]


@dataclass(frozen=True)
class Agreement:
    """Percentages of the addresses. Text must be equal to the last byte."""

    by_part: float  # the functions are those of one peer, and so are the lines
    whole: float  # both are those of the same peer
    with_gnu: float
    between_peers: float


def instructions_of(binary: str) -> list[str]:
    listing = output_of(["objdump", "-d", "--no-show-raw-insn", "-j", ".text", binary])
    return re.findall(r"^ *([0-9a-f]+):\t", listing, re.MULTILINE)


def write_addresses(path: Path, instructions: list[str], count: int) -> Path:
    chosen = random.Random(1).choices(instructions, k=count)
    path.write_text("".join(f"0x{address}\n" for address in chosen))
    return path


def commands_for(sprof: str, binary: str, addresses: Path) -> list[list[str]]:
    """Those of sprof, GNU and LLVM."""
    tools = [[sprof, "symbolize"], [GNU, "-afi", "-e"], [LLVM, "-afi", "-e"]]
    return [["sh", "-c", 'exec "$@" < "$0"', str(addresses), *tool, binary] for tool in tools]


def answers_of(command: list[str]) -> list[Answer]:
    texts = re.split(r"^0x[0-9a-f]+\n", output_of(command), flags=re.MULTILINE)[1:]
    return [Answer(rows[::2], rows[1::2]) for rows in map(str.splitlines, texts)]


def compare(sprof: str, binary: str, addresses: Path) -> Agreement:
    answers = [answers_of(command) for command in commands_for(sprof, binary, addresses)]
    rows = list(zip(*answers, strict=True))
    if sum(not ours.lines[0].startswith("??") for ours, _, _ in rows) < 0.9 * len(rows):
        raise BenchError(f"{binary} has too few source lines: install its debug package")
    counts = (
        sum(
            ours.functions in (gnu.functions, llvm.functions)
            and ours.lines in (gnu.lines, llvm.lines)
            for ours, gnu, llvm in rows
        ),
        sum(ours in (gnu, llvm) for ours, gnu, llvm in rows),
        sum(ours == gnu for ours, gnu, _ in rows),
        sum(gnu == llvm for _, gnu, llvm in rows),
    )
    return Agreement(*(100 * count / len(rows) for count in counts))


def main(sprof: str, binary: str, count: str) -> None:
    addresses = write_addresses(Path("addresses"), instructions_of(binary), int(count))
    print(compare(sprof, binary, addresses).by_part)


if __name__ == "__main__":
    main(*sys.argv[1:])
