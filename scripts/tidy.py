"""Runs clang-tidy on the given sources, with the flags in build/compile_commands.json.

Most of clang-tidy's time goes in parsing the standard headers, so the sources of a directory are
concatenated and checked together. The sources of a group that fails are checked again one by one,
and only those findings count: a name collision within a group costs time but is not an error.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

MAX_GROUP_SIZE = 12
COMMAND = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy"]
CLANG_FLAGS = ["-Wno-unknown-warning-option", "-fno-caret-diagnostics"]
SEMANTIC_FLAG = re.compile(r"-(D|I|isystem|std=|fopenmp|W)")
# The first unqualified name that a line at namespace scope declares.
DECLARED_NAME = re.compile(
    r"^(?!namespace|template|TEST)(?=[A-Za-z\[]).*?(?<![:\w])(\w+) *(?:[(={;\[]|:[^:])", re.M
)
# A source that matches affects the text after it, so it is checked alone.
ISOLATING_TEXT = re.compile(r'#define|\.inc"|using namespace|int main|#include "templates')


@dataclass
class Group:
    """Sources with one directory and the same flags, and the names that they declare."""

    flags: list[str]
    sources: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def read_flags() -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        source = Path(entry["file"])
        arguments = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags[source] = [*filter(SEMANTIC_FLAG.match, arguments), f"-iquote{source.parent}"]
    return flags


def create_groups(sources: list[Path], flags: dict[Path, list[str]]) -> list[Group]:
    isolated_groups: list[Group] = []
    groups: list[Group] = []
    for source in sources:
        text = source.read_text()
        if ISOLATING_TEXT.search(text):
            isolated_groups.append(Group(flags[source], [source]))
            continue
        names = set(DECLARED_NAME.findall(text))
        for group in groups:
            is_full = len(group.sources) == MAX_GROUP_SIZE
            if group.flags == flags[source] and not is_full and not group.names & names:
                break
        else:
            groups.append(group := Group(flags[source]))
        group.sources.append(source)
        group.names |= names
    return groups + isolated_groups


def check_source(source: Path, flags: list[str], *, prints_findings: bool) -> bool:
    command = [*COMMAND, str(source), "--", *flags, *CLANG_FLAGS]
    return subprocess.run(command, capture_output=not prints_findings).returncode == 0


def check_group(group: Group) -> bool:
    if len(group.sources) > 1:
        with tempfile.TemporaryDirectory() as directory:
            combined = Path(directory, "combined.cpp")
            combined.write_text("".join(source.read_text() for source in group.sources))
            if check_source(combined, group.flags, prints_findings=False):
                return True
    results = [check_source(source, group.flags, prints_findings=True) for source in group.sources]
    return all(results)


def main() -> None:
    flags = read_flags()
    sources = [source for name in sys.argv[1:] if (source := Path(name).resolve()) in flags]
    if not sources:
        sys.exit(f"tidy: build/compile_commands.json has none of the {len(sys.argv) - 1} sources")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as executor:
        results = list(executor.map(check_group, create_groups(sources, flags)))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
