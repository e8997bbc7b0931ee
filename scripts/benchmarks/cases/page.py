"""Opens the HTML page of a million samples of Debian's debug Python in Chromium."""

import json
import time
from pathlib import Path

from ..browser import browser
from ..measure import LOADS, Bench, Figures, cost_of, output_of
from ..table import Row, Target

SAMPLES = 1_000_000
BROWSER_START_S = 2  # it stays busy for a while after its first page
BLANK_PAGE = '<body data-state="ready">'
RECORD = ["record", "-e", "cpu-clock", "-F", "40000"]
LOAD = ["--", "python3.11d", "-I", str(LOADS / "python_mix.py")]


def record_enough(sprof: str) -> list[str]:
    recordings: list[str] = []
    samples = 0
    while samples < SAMPLES:
        recordings.append(f"{len(recordings)}.data")
        output_of([sprof, *RECORD, "-o", recordings[-1], *LOAD])
        report = output_of([sprof, "report", "--format", "json", "--top", "1", recordings[-1]])
        samples += json.loads(report)["events"][0]["samples"]
    return recordings


def export_and_open(sprof: str, inputs: list[str]) -> Figures:
    page = Path("page.html")
    cost = cost_of([sprof, "export", "--format", "html", "-o", str(page), *inputs])
    blank = Path("blank.html")
    blank.write_text(BLANK_PAGE)
    with browser() as chromium:
        chromium.open(blank)
        time.sleep(BROWSER_START_S)
        start = time.perf_counter()
        chromium.open(page)
        opening = time.perf_counter() - start
    size = page.stat().st_size / 1e6
    return {"open": opening, "size": size, "time": cost.wall_s, "memory": cost.peak_mb}


def run(bench: Bench) -> list[Row]:
    recordings = record_enough(bench.sprof)
    small, large = bench.interleave(
        lambda: export_and_open(bench.sprof, ["--time", "0,0.1", recordings[0]]),
        lambda: export_and_open(bench.sprof, recordings),
    )

    def row(measure: str, figure: str, target: Target | None = None) -> Row:
        return Row(measure, "its first 0.1 s", small[figure], large[figure], target)

    return [
        row("Opening a million samples, s", "open", Target("under 2 s", large["open"] < 2)),
        row("Page, MB", "size"),
        row("Export, s", "time"),
        row("Export, peak MB", "memory"),
    ]
