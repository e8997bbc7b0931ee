"""The types and globals of a C program, as readelf shows them. It shares nothing with sprof."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .measure import output_of

ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:\(.*?\): )?(.*)")
RECORDS = ("structure_type", "union_type")

Names = tuple[str, ...]


@dataclass
class Entry:
    tag: str
    values: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)

    def number(self, name: str) -> int:
        return int(self.values.get(name, "0"), 0)


class Layouts:
    def __init__(self, binary: str) -> None:
        self.entries: dict[int, Entry] = {}
        open_entries: list[Entry] = []
        for line in output_of(["readelf", "-wi", "--dwarf-depth=3", binary]).splitlines():
            if found := ENTRY.match(line):
                entry = self.entries[int(found[2], 16)] = Entry(found[3])
                del open_entries[int(found[1]) :]
                if open_entries:
                    open_entries[-1].children.append(entry)
                open_entries.append(entry)
            elif found := ATTRIBUTE.match(line):
                open_entries[-1].values[found[1]] = found[2].strip()
        kinds = (*RECORDS, "base_type", "pointer_type")
        self.named = {self.name(kind): kind for kind in self.entries.values() if kind.tag in kinds}

    def type_of(self, entry: Entry) -> Entry:
        if "type" not in entry.values:
            return Entry("base_type", {"name": "void"})
        target = self.entries[int(entry.values["type"].strip("<>"), 16)]
        is_alias = target.tag in ("typedef", "const_type", "volatile_type", "restrict_type")
        if entry.tag == "typedef" and target.tag in RECORDS:
            target.values.setdefault("name", entry.values["name"])
        return self.type_of(target) if is_alias else target

    def name(self, kind: Entry) -> str:
        if kind.tag == "pointer_type":
            return (self.name(self.type_of(kind)) + " *").replace("* *", "**")
        unnamed = "(function)" if kind.tag == "subroutine_type" else "(anonymous)"
        return kind.values.get("name", unnamed)

    def size(self, kind: Entry) -> int:
        if kind.tag == "pointer_type":
            return 8
        if kind.tag != "array_type":
            return kind.number("byte_size")
        size = self.size(self.type_of(kind))
        for bounds in kind.children:
            size *= bounds.number("count") or bounds.number("upper_bound") + 1
        return size

    def globals(self) -> Iterator[tuple[int, int, Entry]]:
        for entry in self.entries.values():
            found = re.search(r"\(DW_OP_addr: (\w+)\)", entry.values.get("location", ""))
            if entry.tag == "variable" and found and "type" in entry.values:
                yield int(found[1], 16), self.size(self.type_of(entry)), self.type_of(entry)

    def paths(self, kind: Entry, offset: int) -> list[tuple[Names, list[tuple[str, int]]]]:
        """Each way down to a byte: the members' names, and each type with the names above it."""
        if kind.tag == "array_type":
            element = self.type_of(kind)
            return self.paths(element, offset % self.size(element))
        found = []
        for member in kind.children if kind.tag in RECORDS else []:
            inner = offset - member.number("data_member_location")
            if 0 <= inner < self.size(self.type_of(member)):
                step = (member.values["name"],) if "name" in member.values else ()
                for path, types in self.paths(self.type_of(member), inner):
                    below = [(name, depth + len(step)) for name, depth in types]
                    found.append((step + path, [(self.name(kind), 0), *below]))
        return found or [((), [(self.name(kind), 0)])]

    def confirms(self, kind: Entry, offset: int, type_name: str, field_path: str) -> bool:
        """Whether the byte lies in an object of that type, and in that field of it."""
        outer, _, last = re.split(r"[+|]", field_path)[0].rpartition(".")
        lasts = [last, *re.split(r"[+|]", field_path)[1:]]
        claims = [tuple(part for part in [*outer.split("."), name] if part) for name in lasts]
        return any(
            name == type_name and path[depth : depth + len(claim)] == claim
            for path, types in self.paths(kind, offset % self.size(kind))
            for name, depth in types
            for claim in claims
        )
