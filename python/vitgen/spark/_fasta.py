"""FASTA and FASTQ files, which the executors read directly.

Spark's own readers would need each line or record to fit in a row. A first job indexes the files'
parts, which determines the name and offset of each record that continues in the next part.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from vitgen._core import Error
from vitgen._decoder import Decoder
from vitgen.spark._file_parts import FilePart, PartSummary, split_file
from vitgen.spark._glob import expand_location
from vitgen.spark._locations import Location, resolve_location
from vitgen.spark._session import collect_rows, share_value
from vitgen.spark._source import RowSelection, Source, Stage, is_selected


class Fasta:
    """FASTA or FASTQ input, possibly compressed. Every executor must be able to access it.

    Each of `paths` is the path or URI of a file or a directory, or a glob pattern.
    """

    def __init__(self, spark: SparkSession, *paths: str | Path) -> None:
        self.spark = spark
        self._locations = [resolve_location(spark, "paths", path) for path in paths]

    def list_files(self) -> list[Location]:
        return [file for location in self._locations for file in expand_location(location)]


def _link_parts(summaries: list[PartSummary]) -> list[FilePart]:
    """Returns the parts that have records, each with the context from its neighbors."""
    parts: list[FilePart] = []
    record_index, name, offset = -1, "", 0
    for part, record_count, last_name, last_length in summaries:
        if record_count == 0:
            continue
        if part.starts_in_record:
            if not parts or parts[-1].location != part.location:
                raise Error(
                    f"{part.location}: no record starts in the first {part.start} bytes; "
                    "increase chunk_size"
                )
            parts[-1] = replace(parts[-1], ends_in_record=True)
        first_index = record_index + (not part.starts_in_record)
        parts.append(replace(part, first_record_index=first_index, name=name, offset=offset))
        if record_count > part.starts_in_record:
            record_index += record_count - part.starts_in_record
            name, offset = last_name or str(record_index), 0
        offset += last_length
    return parts


class FastaSource(Source):
    def __init__(self, decoder: Decoder, fasta: Fasta, chunk_size: int) -> None:
        super().__init__(fasta.spark, decoder, chunk_size)
        if not decoder.alphabet or any(len(symbol.encode()) != 1 for symbol in decoder.alphabet):
            raise Error("FASTA needs a model whose symbols are single letters; pass a DataFrame")
        parts = [part for file in fasta.list_files() for part in split_file(file, self.chunk_size)]

        def index_parts(decoder: Decoder, parts: Iterator[FilePart]) -> Iterator[pa.RecordBatch]:
            summaries = [part.compute_summary(decoder) for part in parts]
            yield pa.RecordBatch.from_pydict({"summaries": [pickle.dumps(summaries)]})

        rows = collect_rows(self._map_parts(parts, index_parts, "summaries binary"))
        self._parts = _link_parts([item for row in rows for item in pickle.loads(row.summaries)])
        self.has_chunks = any(part.has_chunks for part in self._parts)

    def _assign_partitions(self, parts: list[FilePart]) -> list[list[FilePart]]:
        """Divides `parts` into consecutive runs of about equal size in bytes."""
        ends = list(accumulate(part.stop - part.start for part in parts))
        total_size = max(ends, default=0) + 1
        count = self.compute_partition_count(total_size)
        partitions: list[list[FilePart]] = [[] for _ in range(count)]
        for part, end in zip(parts, ends, strict=True):
            midpoint = end - (part.stop - part.start) // 2
            partitions[midpoint * count // total_size].append(part)
        return list(filter(None, partitions))

    def _map_parts(
        self,
        parts: list[FilePart],
        task: Callable[[Decoder, Iterator[FilePart]], Iterator[pa.RecordBatch]],
        schema: str,
    ) -> DataFrame:
        """Returns the output of `task` for each partition of `parts`."""
        partitions = self._assign_partitions(parts)
        decoder, shared_partitions = self.shared_decoder, share_value(self.spark, partitions)

        def run_task(batches: Iterator[Any]) -> Iterator[pa.RecordBatch]:
            indices = (index for batch in batches for index in batch["id"].to_pylist())
            return task(
                decoder.value, (part for i in indices for part in shared_partitions.value[i])
            )

        indices = self.spark.range(0, len(partitions), 1, max(len(partitions), 1))
        return indices.mapInArrow(run_task, schema)

    def apply_stage(self, stage: Stage, schema: str, selection: RowSelection) -> DataFrame:
        def read_parts(decoder: Decoder, parts: Iterator[FilePart]) -> Iterator[pa.RecordBatch]:
            batches = (batch for part in parts for batch in part.read_batches(decoder))
            return stage(decoder, (b for b in batches if is_selected(selection, b.is_chunk)))

        parts = [part for part in self._parts if selection != "chunks" or part.has_chunks]
        return self._map_parts(parts, read_parts, schema)
