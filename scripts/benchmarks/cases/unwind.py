"""Unwinds a warm stack of about 40 frames, beside libunwind with its own cache."""

from ..measure import Bench, Figures, output_of
from ..table import Row, Target


def run(bench: Bench) -> list[Row]:
    program = bench.built_load("unwind_frame")

    def measure() -> Figures:
        return dict(zip(("libunwind", "sprof"), map(float, output_of([program]).split())))

    (ns,) = bench.interleave(measure)
    quick = Target("at most 1/20", ns["sprof"] <= ns["libunwind"] / 20)
    return [Row("A frame, ns", "libunwind", ns["libunwind"], ns["sprof"], quick)]
