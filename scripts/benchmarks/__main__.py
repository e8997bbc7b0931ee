"""Runs the benchmarks that were asked for, each in a scratch folder, and prints the table."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from . import cases
from .measure import Bench, BenchError
from .table import Row, describe_machine, format_table
from .users import scratch_folder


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
        print(f"{describe_machine()}. Medians of {bench.rounds} interleaved rounds, or of a")
        print("multiple of that for servers, where ± is the median's 95% interval.\n")
        print(format_table(results))
    return status


if __name__ == "__main__":
    sys.exit(main())
