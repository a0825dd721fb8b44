"""The parts of a sequence file that one task reads.

Plain FASTA is split into byte ranges. A compressed file or FASTQ has no record boundary that can be
found from an arbitrary offset, so it is one part, which is read sequentially in blocks.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vitgen import _core
from vitgen._decoder import Decoder
from vitgen.spark._locations import Location
from vitgen.spark._source import Batch

#: The maximum size of a header or comment line, and the size that is tried first.
_MAX_HEADER_BYTES = 1 << 20
_TYPICAL_LINE_BYTES = 1 << 12
#: The maximum distance by which a range boundary moves to reach the start of a record.
_MAX_BOUNDARY_SHIFT = 1 << 16
#: The index of a part's first record until the true one is known. It identifies unnamed records.
_PLACEHOLDER_INDEX = 1 << 62
_UTF8_BOM = b"\xef\xbb\xbf"
_RECORD_START = re.compile(rb"[\r\n]>")
_LINE_END = re.compile(rb"[\r\n]")


class Block(NamedTuple):
    """Consecutive records. The first may start earlier, and the last may continue later."""

    names: list[str]
    steps: NDArray[np.uint8]
    lengths: NDArray[np.int64]
    ends_in_record: bool


class PartSummary(NamedTuple):
    part: FilePart
    record_count: int
    #: None if the last record has no name.
    last_name: str | None = None
    last_length: int = 0


@dataclass(frozen=True)
class FilePart(ABC):
    location: Location
    start: int
    stop: int
    chunk_size: int
    starts_in_record: bool = False
    ends_in_record: bool = False
    first_record_index: int = _PLACEHOLDER_INDEX
    #: If `starts_in_record`, that record's name and the number of its steps in earlier parts.
    name: str = ""
    offset: int = 0

    @property
    def has_chunks(self) -> bool:
        return self.starts_in_record or self.ends_in_record

    @abstractmethod
    def compute_summary(self, decoder: Decoder) -> PartSummary: ...

    @abstractmethod
    def read_blocks(self, decoder: Decoder) -> Iterator[Block]: ...

    def read_batches(self, decoder: Decoder) -> Iterator[Batch]:
        """Yields for each block its leading chunk, its whole records and its trailing chunk."""
        first_index, starts_in_record = self.first_record_index, self.starts_in_record
        offset = self.offset if starts_in_record else 0
        for names, steps, lengths, ends_in_record in self.read_blocks(decoder):
            count, byte_offsets = len(names), np.cumsum([0, *lengths]) * decoder._native.step_bytes
            head = int(starts_in_record)
            tail = max(head, count - ends_in_record)
            for begin, end, is_chunk in ((0, head, True), (head, tail, False), (tail, count, True)):
                if begin < end:
                    yield Batch(
                        names[begin:end],
                        list(range(first_index + begin, first_index + end)),
                        [offset if begin < head else 0] * (end - begin),
                        steps[byte_offsets[begin] : byte_offsets[end]],
                        lengths[begin:end],
                        is_chunk,
                    )
            offset = (offset if count == head else 0) + int(lengths[-1])
            first_index += count - ends_in_record
            starts_in_record = ends_in_record


class ByteRange(FilePart):
    """A range of plain FASTA. `compute_summary` moves its bounds to valid boundaries."""

    def compute_summary(self, decoder: Decoder) -> PartSummary:
        with self.location.open_file() as file:
            start = _find_boundary(file, self.start, self.chunk_size)
            stop = _find_boundary(file, self.stop, self.chunk_size)
            is_in_record = 0 < start < stop and not _RECORD_START.match(file.read_at(2, start - 1))
        part = replace(self, start=start, stop=stop, starts_in_record=is_in_record)
        names, _, lengths = part._read_records(decoder)
        if not names:
            return PartSummary(part, 0)
        is_named = names[-1] != str(_PLACEHOLDER_INDEX + len(names) - 1)
        return PartSummary(part, len(names), names[-1] if is_named else None, int(lengths[-1]))

    def read_blocks(self, decoder: Decoder) -> Iterator[Block]:
        names, steps, lengths = self._read_records(decoder)
        if self.starts_in_record:
            names[0] = self.name
        yield Block(names, steps, lengths, self.ends_in_record)

    def _read_records(
        self, decoder: Decoder
    ) -> tuple[list[str], NDArray[np.uint8], NDArray[np.int64]]:
        with self.location.open_file() as file:
            text = file.read_at(self.stop - self.start, self.start)
        source = f"{self.location}, from byte {self.start}" if self.start else str(self.location)
        header = b">\n" if self.starts_in_record else b""
        return decoder._native.read_fasta(header + text, source, self.first_record_index)


@dataclass(frozen=True)
class WholeFile(FilePart):
    has_split_records: bool = False

    @property
    def has_chunks(self) -> bool:
        return self.has_split_records

    def compute_summary(self, decoder: Decoder) -> PartSummary:
        record_count, has_split_records = 0, False
        for block in self.read_blocks(decoder):
            record_count += len(block.names) - block.ends_in_record
            has_split_records |= block.ends_in_record
        return PartSummary(replace(self, has_split_records=has_split_records), record_count)

    def read_blocks(self, decoder: Decoder) -> Iterator[Block]:
        with self.location.open_local_path() as path:
            reader = _core.RecordBlockReader(decoder._native, path, self.first_record_index)
            while (block := Block(*reader.read_block(self.chunk_size))).names:
                yield block


def split_file(location: Location, chunk_size: int) -> list[FilePart]:
    with location.open_file() as file:
        size, prefix = int(file.size()), file.read_at(_TYPICAL_LINE_BYTES, 0)
    if size and not prefix.removeprefix(_UTF8_BOM).lstrip().startswith((b">", b";")):
        return [WholeFile(location, 0, size, chunk_size)]
    return [
        ByteRange(location, start, min(start + chunk_size, size), chunk_size)
        for start in range(0, size, chunk_size)
    ]


def _find_boundary(file: Any, position: int, chunk_size: int) -> int:
    """Returns the start of a record near `position`, or else an offset outside any header."""
    if not 0 < position < file.size():
        return min(position, int(file.size()))
    window = file.read_at(min(_MAX_BOUNDARY_SHIFT, chunk_size) + 1, position - 1)
    if match := _RECORD_START.search(window):
        return position + match.start()
    for window_size in (_TYPICAL_LINE_BYTES, _MAX_HEADER_BYTES):
        window_start = max(position - window_size, 0)
        window = file.read_at(position - window_start, window_start)
        if line_start := max(window.rfind(b"\n"), window.rfind(b"\r")) + 1:
            break
    line = window[line_start:] + file.read_at(4, position)
    if (line_start or not window_start) and line.removeprefix(_UTF8_BOM)[:1] in b">;":
        window = file.read_at(_MAX_HEADER_BYTES, position)
        match = _LINE_END.search(window)
        return position + (match.end() if match else len(window))
    return position
