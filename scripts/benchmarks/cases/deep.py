"""Whole stacks of two compilers and of deep recursion, by default, beside perf with DWARF stacks."""

import os
import pwd
import sys
from functools import partial
from pathlib import Path

from ..attach import PERF_RECORD, compile_load, perf_user_options
from ..measure import LOADS, Bench, Figures, output_of
from ..stacks import outermost_in_perf, outermost_in_sprof, percent_rooted
from ..table import Row, Target
from ..users import as_each_user, is_root

RECORDING = "recording"
RECORD = ["-e", "cpu-clock", "-F", "999", "-o", RECORDING, "--"]
DEEP_STACK = LOADS.parents[2] / "tests/workloads/deep_stack.c"


def find_rustc() -> str:
    """The compiler itself, since rustup's stand-in needs the real home folder."""
    home = pwd.getpwuid(os.geteuid()).pw_dir
    return output_of(["env", f"HOME={home}", "rustc", "--print", "sysroot"]).strip() + "/bin/rustc"


def compiler_loads(rustc: str) -> dict[str, list[str]]:
    return {
        "clang": ["clang++", "-O2", "-c", str(LOADS / "templates.cc")],
        "rustc": [rustc, "-O", "-g", "--emit=obj", str(LOADS / "generics.rs")],
    }


def with_perf(load: list[str]) -> Figures:
    output_of([*PERF_RECORD, *perf_user_options(), "--call-graph", "dwarf", *RECORD, *load])
    rooted = percent_rooted(outermost_in_perf(RECORDING))
    Path(RECORDING).unlink()
    return {"rooted": rooted}


def with_sprof(sprof: str, load: list[str]) -> Figures:
    output_of([sprof, "record", *RECORD, *load])
    rooted = percent_rooted(outermost_in_sprof(sprof, RECORDING))
    Path(RECORDING).unlink()
    return {"rooted": rooted}


def measure(bench: Bench, rustc: str) -> list[Row]:
    recursion = compile_load(DEEP_STACK, "-fomit-frame-pointer")
    loads = {
        **compiler_loads(rustc),
        "50 KB of recursion": [recursion, "50", "2000"],
        "200 KB of recursion": [recursion, "200", "2000"],
    }
    if not os.access(rustc, os.X_OK):
        print(f"bench: leaving out {rustc} for a user who may not run it", file=sys.stderr)
        del loads["rustc"]
    targets = dict.fromkeys(loads, 99) if is_root() else {"clang": 95}
    rows = []
    for name, load in loads.items():
        both = bench.interleave(partial(with_perf, load), partial(with_sprof, bench.sprof, load))
        perf, sprof = (figures["rooted"] for figures in both)
        least = targets.get(name)
        target = Target(f"{least} or more", sprof >= least) if least else None
        rows.append(Row(f"Stacks that reach the root, {name}, %", "perf, DWARF", perf, sprof, target))
    return rows


def run(bench: Bench) -> list[Row]:
    return as_each_user(partial(measure, bench, find_rustc()))
