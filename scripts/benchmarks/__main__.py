"""Runs the benchmarks that were asked for, each in a scratch folder, and prints the table."""

import argparse
import contextlib
import importlib
import os
import pkgutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import cases
from .measure import Bench, BenchError
from .table import Row, describe_machine, format_table


def parse_arguments() -> argparse.Namespace:
    known = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("names", nargs="*", metavar="NAME")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for name in arguments.names:
        if name not in known:
            parser.error(f"no benchmark is called {name}; there are: {', '.join(known)}")
    arguments.names = arguments.names or known
    return arguments


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Keeps the user's settings, caches and symbol servers out of the measurement."""
    with tempfile.TemporaryDirectory(prefix="sprof-bench-") as folder:
        os.environ.update(HOME=folder, XDG_CACHE_HOME=f"{folder}/.cache", DEBUGINFOD_URLS="")
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir("/")


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments.build.resolve(), arguments.rounds)
    results: dict[str, list[Row]] = {}
    status = 0
    for name in arguments.names:
        print(f"Running {name}", file=sys.stderr)
        try:
            with scratch_folder():
                results[name] = importlib.import_module(f"{cases.__name__}.{name}").run(bench)
        except (BenchError, OSError) as error:
            print(f"bench: {name} failed: {error}", file=sys.stderr)
            status = 1
    if results:
        print(f"{describe_machine()}. Medians of {bench.rounds} interleaved rounds.\n")
        print(format_table(results))
    return status


if __name__ == "__main__":
    sys.exit(main())
