"""Expands input paths as Spark does: Hadoop's glob patterns, and the files of a directory."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import replace

from pyarrow import fs

from vitgen._core import Error
from vitgen.spark._locations import Location

_WILDCARD = re.compile(r"[*?\[]")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def expand_location(location: Location) -> list[Location]:
    """Returns the files that `location` denotes, by name. An existing path is not a pattern."""
    matches = [location]
    if _get_file_type(location) == fs.FileType.NotFound:
        patterns = dict.fromkeys(_expand_braces(location.path))
        matches = sorted({m for p in patterns for m in _match_pattern(location, p)}, key=str)
    files: list[Location] = []
    for match in matches:
        if _get_file_type(match) == fs.FileType.Directory:
            files += [child for child, is_file in _list_directory(match, "*") if is_file]
        else:
            files.append(match)
    if not files:
        raise Error(f"{location}: no file has or matches this path")
    return files


def _get_file_type(location: Location) -> fs.FileType:
    with location.open_filesystem() as (filesystem, path):
        return filesystem.get_file_info(path).type


def _expand_braces(pattern: str) -> list[str]:
    if (match := _INNERMOST_BRACES.search(pattern)) is None:
        return [pattern]
    prefix, suffix = pattern[: match.start()], pattern[match.end() :]
    return [p for option in match[1].split(",") for p in _expand_braces(prefix + option + suffix)]


def _list_directory(directory: Location, pattern: str) -> list[tuple[Location, bool]]:
    """Returns each matching entry and whether it is a file. Spark hides `_*` and `.*`."""
    with directory.open_filesystem() as (filesystem, path):
        entries = filesystem.get_file_info(fs.FileSelector(path))
    return [
        (directory.join_path(entry.base_name), entry.is_file)
        for entry in sorted(entries, key=lambda entry: entry.base_name)
        if not entry.base_name.startswith(("_", "."))
        and fnmatch.fnmatchcase(entry.base_name, pattern.replace("[^", "[!"))
    ]


def _match_pattern(location: Location, pattern: str) -> list[Location]:
    matches = [replace(location, path="/")]
    for component in pattern.strip("/").split("/"):
        if _WILDCARD.search(component):
            directories = [m for m in matches if _get_file_type(m) == fs.FileType.Directory]
            matches = [child for d in directories for child, _ in _list_directory(d, component)]
        else:
            matches = [match.join_path(component) for match in matches]
    return [match for match in matches if _get_file_type(match) != fs.FileType.NotFound]
