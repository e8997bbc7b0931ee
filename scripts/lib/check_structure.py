"""Checks that includes follow the order of the folders in the architecture page's tables, and that
no struct, union or enum tag names two types. Takes that page, then all of the project's C files."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

PRODUCT = ("support", "libsample", "symbolizer", "profiler")
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
DEFINITION = re.compile(r"\b(?:struct|union|enum) (?:__attribute__\(\(\w+\)\) )?(\w+) \{")


def read_orders(page: Path) -> dict[str, list[str]]:
    """The folders of each table, by the folder that heads it; the top level's by ""."""
    orders: dict[str, list[str]] = {}
    rows: list[str] = []
    for line in page.read_text().splitlines():
        if heading := re.match(r"\| (?:`(\w+)/`|Folder) \| Job ", line):
            rows = orders.setdefault(heading[1] or "", [])
        elif row := re.match(r"\| `(\w+)/?` \|", line):
            rows.append(row[1])
        elif not line.startswith("|"):
            rows = []
    return orders


def find_header(name: str, user: Path) -> Path | None:
    """None for a generated header."""
    places = [user.parent, Path(user.parts[0]), *(Path(top, "include") for top in PRODUCT)]
    return next((place / name for place in places if (place / name).is_file()), None)


def stage_of(file: Path) -> str | None:
    """Public headers, and files that are in no subfolder, are open to every stage."""
    return file.parts[1] if len(file.parts) > 2 and file.parts[1] != "include" else None


def goes_down(order: list[str], user: str | None, used: str | None) -> bool:
    return user in order and used in order and order.index(used) > order.index(user)


def check_includes(file: Path, orders: dict[str, list[str]]) -> Iterator[str]:
    top, stage = file.parts[0], stage_of(file)
    stages = orders.get(top, [])
    if stage and stage not in stages:
        yield f"{file}: {top}/{stage} is not in the architecture page's table"
    for name in INCLUDE.findall(file.read_text()):
        header = find_header(name, file)
        if header is None:
            continue
        is_within = header.parts[0] == top
        if goes_down(orders[""], top, header.parts[0]) or (
            is_within and goes_down(stages, stage, stage_of(header))
        ):
            yield f"{file} includes {header}, whose folder the architecture page lists after its own"
        elif is_within and file.parts[1] == "include" and header.parts[1] != "include":
            yield f"{file} is public, and includes the private {header}"


def check_tags(files: list[Path]) -> Iterator[str]:
    """A tag without the prefix that no header defines is its file's own, like a static function."""
    homes: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        for tag in DEFINITION.findall(file.read_text()):
            homes[tag].append(file)
    for tag, places in homes.items():
        headers = [place for place in places if place.suffix == ".h"]
        if not tag.startswith("sprof_"):
            tops = {header.parts[0] for header in headers}
            places = [place for place in places if place.parts[0] in tops]
        # Each architecture defines its own, and only one is built.
        if len({re.sub(r"arch_\w+", "arch", str(place)) for place in places}) > 1:
            yield f"the tag {tag} names more than one type: {', '.join(map(str, places))}"


def main() -> int:
    page, *paths = map(Path, sys.argv[1:])
    orders = read_orders(page)
    files = [path for path in paths if path.parts[0] in PRODUCT and path.is_file()]
    faults = [fault for file in files for fault in check_includes(file, orders)]
    faults += check_tags(files)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
