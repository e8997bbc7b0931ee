"""Reports and exports of recordings whose stacks all differ, at one size and at ten times that."""

from functools import partial

from ..measure import Bench, Figures, output_of, time_and_memory
from ..table import Row, Target

# Each has so many samples, of so many frames.
SHAPES = {"deep": (5000, 1000), "wide": (1000000, 24)}
QUESTIONS = {
    "Default report": ["report"],
    "`--tree`": ["report", "--tree"],
    "Folded export": ["export", "--format", "folded", "-o", "/dev/null"],
    "`--by thread`": ["report", "--by", "thread"],
}
UNITS = {"time": "s", "memory": "peak MB"}


def limit_of(question: str, figure: str, default: Figures) -> float | None:
    if question == "`--by thread`":
        return 60 if figure == "memory" else None
    return default[figure] * (2 if figure == "time" else 1.5)


def row_of(measure: str, peer_name: str, peer: float, value: float, limit: float | None) -> Row:
    target = Target(f"at most {limit:.3g}", value <= limit) if limit else None
    return Row(measure, peer_name, peer, value, target)


def ask_all(bench: Bench, count: int, depth: int) -> dict[str, Figures]:
    output_of([bench.built_load("random_stacks"), "sprof.data", str(count), str(depth)])
    asks = (partial(time_and_memory, [bench.sprof, *words]) for words in QUESTIONS.values())
    return dict(zip(QUESTIONS, bench.interleave(*asks)))


def run(bench: Bench) -> list[Row]:
    rows = []
    for shape, (count, depth) in SHAPES.items():
        smaller: Figures | None = None
        for stacks in count, 10 * count:
            answers = ask_all(bench, stacks, depth)
            default = answers.pop("Default report")
            size = f"{stacks:,} stacks of {depth:,} frames"
            for figure, unit in UNITS.items():
                limit = {"time": 2, "memory": 200}[figure] if shape == "wide" and not smaller else None
                peer = smaller[figure] if smaller else 0
                rows.append(row_of(f"Default report, {size}, {unit}", "a tenth", peer, default[figure], limit))
                for question, figures in answers.items():
                    measure = f"{question}, {size}, {unit}"
                    most = limit_of(question, figure, default)
                    rows.append(row_of(measure, "default report", default[figure], figures[figure], most))
            smaller = default
    return rows
