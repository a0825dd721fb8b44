"""Sequences, or chunks of them, in the rows of a DataFrame."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions, types

from vitgen._core import Error
from vitgen._decoder import Decoder
from vitgen.spark._source import Batch, RowSelection, Source, Stage, is_selected

PACKED_SCHEMA = "name string, id long, offset long, is_chunk boolean, steps binary"
#: Rows are repartitioned if a partition exceeds the size per core by this factor.
MAX_SKEW = 1.25


def _extract_sequences(column: pa.Array) -> list[Any]:
    """Returns the values of `column`. Numbers are views of its memory."""
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        return list(column.cast(pa.large_binary()).to_pylist())
    values = column.flatten()
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        column_counts = values.value_lengths().unique()
        if len(column_counts) > 1 or column_counts.null_count:
            raise Error("the steps differ in their number of values")
        flat = values.flatten().to_numpy(zero_copy_only=False)
        numbers = flat.reshape(len(values), column_counts[0].as_py() if len(values) else 0)
    else:
        numbers = values.to_numpy(zero_copy_only=False)
    return np.split(numbers, np.cumsum(column.value_lengths().to_numpy()[:-1]))


def _pack_rows(decoder: Decoder, rows: pa.RecordBatch) -> Iterator[Batch]:
    first = 0
    for is_chunk, run in groupby(rows["is_chunk"].to_pylist()):
        part = rows.slice(first, len(list(run)))
        first += len(part)
        names, ids, offsets = (part[key].to_pylist() for key in ("name", "id", "offset"))
        if "steps" in part.schema.names:
            packed_rows = part["steps"].to_pylist()
            steps = np.frombuffer(b"".join(packed_rows), np.uint8)
            lengths = np.array([len(row) for row in packed_rows]) // decoder._native.step_bytes
        else:
            steps, lengths = decoder._native.pack_sequences(
                _extract_sequences(part["sequence"]), names, offsets
            )
        yield Batch(names, ids, offsets, steps, lengths, is_chunk)


def _split_batch(decoder: Decoder, batch: Batch, chunk_size: int) -> Iterator[Batch]:
    if not batch.is_chunk:
        yield batch
        return
    step_bytes = decoder._native.step_bytes
    for (name, id_), offset, steps in batch.iterate_rows(decoder):
        for first in range(0, len(steps) // step_bytes or 1, chunk_size):
            chunk = steps[first * step_bytes : (first + chunk_size) * step_bytes]
            yield Batch(
                [name], [id_], [offset + first], chunk, np.array([len(chunk) // step_bytes]), True
            )


def _assign_partitions(
    decoder: Decoder, batches: Iterator[Batch], partition_count: int
) -> Iterator[pa.RecordBatch]:
    """Assigns each row to the partition that has received the fewest steps from this task."""
    # Tasks start at different partitions, in case each has only a few rows.
    first_partition = TaskContext.get().partitionId()
    loads = [(0, index) for index in range(partition_count)]
    for batch in batches:
        targets = []
        for length in batch.lengths.tolist():
            load, index = loads[0]
            heapq.heapreplace(loads, (load + length + 1, index))
            targets.append((first_partition + index) % partition_count)
        columns = {
            "name": pa.array(batch.names, pa.string()),
            "id": batch.ids,
            "offset": batch.offsets,
            "is_chunk": [batch.is_chunk] * len(targets),
            "steps": pa.array(
                [steps.tobytes() for _, _, steps in batch.iterate_rows(decoder)], pa.binary()
            ),
            "target": pa.array(targets, pa.int32()),
        }
        yield pa.RecordBatch.from_pydict(columns)


def find_column(frame: DataFrame, name: str) -> str | None:
    """Returns the name of the column that equals `name`, ignoring case as Spark does."""
    matches: list[str] = [column for column in frame.columns if column.lower() == name]
    if len(matches) > 1:
        raise Error(f"the columns {', '.join(matches)} are ambiguous; keep only one of them")
    return matches[0] if matches else None


def _normalize_columns(frame: DataFrame, chunk_size: int) -> DataFrame:
    """Returns the columns name, offset, sequence, size, id and is_chunk."""
    name, offset = find_column(frame, "name"), find_column(frame, "offset")
    # Without an offset, symbols could be chunks whose offset column has another name.
    column = find_column(frame, "sequence") or (offset and find_column(frame, "symbols"))
    if not (name and column):
        raise Error(
            f"the columns are {', '.join(frame.columns)}; expected name and sequence, "
            "or name, offset and symbols"
        )
    data_type = frame.schema[column].dataType
    if not isinstance(data_type, types.StringType | types.BinaryType | types.ArrayType):
        raise Error(f"{column} has type {data_type.simpleString()}; expected text or an array")
    is_array = isinstance(data_type, types.ArrayType)
    size_function = functions.size if is_array else functions.octet_length
    rows = frame.select(
        frame[name].cast("string").alias("name"),
        (frame[offset] if offset else functions.lit(0)).cast("long").alias("offset"),
        frame[column].alias("sequence"),
        size_function(frame[column]).cast("long").alias("size"),
    )
    is_chunk = rows["size"] > chunk_size
    if offset is None:
        # A hash distinguishes long sequences that have the same name.
        id_ = functions.when(is_chunk, functions.xxhash64("sequence")).otherwise(0)
        return rows.withColumns({"id": id_, "is_chunk": is_chunk})
    split_flags = rows.groupBy("name").agg(
        functions.expr("count(*) > 1 or any(offset != 0) as is_split")
    )
    is_split = frame.sparkSession.createDataFrame(
        split_flags.where("is_split").collect(), split_flags.schema
    )
    return rows.join(functions.broadcast(is_split), "name", "left").withColumns(
        {
            "id": functions.lit(0).cast("long"),
            "is_chunk": is_chunk | functions.col("is_split").isNotNull(),
        }
    )


class TableSource(Source):
    def __init__(self, decoder: Decoder, frame: DataFrame, chunk_size: int) -> None:
        super().__init__(frame.sparkSession, decoder, chunk_size)
        self._rows = _normalize_columns(frame, self.chunk_size)
        if find_column(frame, "offset") and decoder._scorer is not None:
            raise Error("a model with overridden emissions needs whole sequences, not chunks")
        is_invalid = "name is null or offset is null or sequence is null or offset < 0"
        self._partition_stats = (
            self._rows.groupBy(functions.spark_partition_id().alias("partition"), "is_chunk")
            .agg(
                functions.sum("size").alias("size"),
                functions.expr(
                    f"min(if({is_invalid}, coalesce(name, 'null'), null)) as invalid_name"
                ),
            )
            .collect()
        )
        for stats in self._partition_stats:
            if stats.invalid_name is not None:
                raise Error(
                    f"sequence {stats.invalid_name!r}: a row has a null value or a negative offset"
                )
        self.has_chunks = any(stats.is_chunk for stats in self._partition_stats)

    def _choose_partition_count(self, selection: RowSelection) -> int | None:
        """Returns the partition count for rebalancing, or None if the rows are balanced."""
        sizes: Counter[int] = Counter()
        for stats in self._partition_stats:
            if is_selected(selection, stats.is_chunk):
                sizes[stats.partition] += stats.size
        even_size = sizes.total() / self.core_count
        if max(sizes.values(), default=0) <= max(MAX_SKEW * even_size, self.chunk_size):
            return None
        return self.compute_partition_count(sizes.total())

    def apply_stage(self, stage: Stage, schema: str, selection: RowSelection) -> DataFrame:
        decoder, chunk_size = self.shared_decoder, self.chunk_size
        partition_count = self._choose_partition_count(selection)

        def read_batches(record_batches: Iterator[pa.RecordBatch]) -> Iterator[Batch]:
            for record_batch in record_batches:
                for batch in _pack_rows(decoder.value, record_batch):
                    yield from _split_batch(decoder.value, batch, chunk_size)

        selected_rows = self._rows.where(
            {"chunks": "is_chunk", "whole": "not is_chunk", "all": "true"}[selection]
        )
        columns = ["name", "id", "offset", "is_chunk", "sequence"]
        if partition_count is None:
            frame = selected_rows.select(columns)
        else:
            # With a fixed order, a retried task assigns each row to the same partition.
            frame = (
                selected_rows.sortWithinPartitions(functions.desc("size"), *columns)
                .select(columns)
                .mapInArrow(
                    lambda record_batches: _assign_partitions(
                        decoder.value, read_batches(record_batches), partition_count
                    ),
                    f"{PACKED_SCHEMA}, target int",
                )
                .repartitionById(partition_count, "target")
            )
        return frame.mapInArrow(
            lambda record_batches: stage(decoder.value, read_batches(record_batches)), schema
        )
