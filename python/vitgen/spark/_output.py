"""The output directory, which the executors write through PyArrow."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyarrow import fs
from pyspark import TaskContext

from vitgen._core import Error
from vitgen.spark._locations import Location

#: The files that a job writes, and so all that `overwrite` deletes. Hadoop adds .NAME.crc files.
_OUTPUT_NAME = re.compile(r"\.?(part-\d{5}|_SUCCESS|_temporary)")


def get_attempt_name() -> str:
    """Returns a temporary file name that no other task attempt uses."""
    return str(TaskContext.get().taskAttemptId())


class OutputDirectory:
    """Receives the files of the task attempts that Spark accepted, after all have succeeded."""

    def __init__(self, location: Location, overwrite: bool, inputs: Iterable[Location]) -> None:
        self._location = location
        self._temporary_directory = f"_temporary-{uuid.uuid4().hex}"
        if any(map(location.is_parent_of, inputs)):
            raise Error(f"{location} contains the job's input; specify another output directory")
        with location.open_filesystem() as (filesystem, path):
            entries = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
        if entries and not overwrite:
            raise Error(f"{location} is not empty; specify a new directory, or enable overwrite")
        names = (entry.base_name for entry in entries)
        self._obsolete_names = sorted(filter(_OUTPUT_NAME.match, names))

    @contextmanager
    def create_temporary_file(self, name: str) -> Iterator[Any]:
        with (
            self._location.open_filesystem() as (filesystem, path),
            filesystem.open_output_stream(f"{path}/{self._temporary_directory}/{name}") as file,
        ):
            yield file

    @contextmanager
    def write_atomically(self) -> Iterator[dict[str, str]]:
        """Encloses a job on the driver. Yields an empty map from temporary to final names."""
        final_names: dict[str, str] = {}
        with self._location.open_filesystem() as (filesystem, path):
            temporary_path = f"{path}/{self._temporary_directory}"
            filesystem.create_dir(temporary_path)
            try:
                yield final_names
                # _SUCCESS sorts before the parts, so a partly replaced output does not have it.
                for name in self._obsolete_names:
                    is_directory = name.startswith("_temporary")
                    delete = filesystem.delete_dir if is_directory else filesystem.delete_file
                    delete(f"{path}/{name}")
                for temporary_name, name in final_names.items():
                    filesystem.move(f"{temporary_path}/{temporary_name}", f"{path}/{name}")
            finally:
                filesystem.delete_dir(temporary_path)
            filesystem.open_output_stream(f"{path}/_SUCCESS").close()
