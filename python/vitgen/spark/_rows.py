"""Paths as the rows of a DataFrame, or of Parquet files."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions

from vitgen._decoder import Decoder
from vitgen.spark._output import OutputDirectory, get_attempt_name
from vitgen.spark._session import collect_rows
from vitgen.spark._stages import DecodedBatch, Job

SCHEMA = "name string, id long, offset long, log_prob double, path array<int>"
PARQUET_SCHEMA = pa.schema(
    {
        "name": pa.string(),
        "offset": pa.int64(),
        "log_prob": pa.float64(),
        "path": pa.list_(pa.int32()),
    }
)


def _convert_to_rows(_: Decoder, results: Iterator[DecodedBatch]) -> Iterator[pa.RecordBatch]:
    for decoded in results:
        states, offsets = decoded.paths.concatenated, decoded.paths.offsets
        is_possible = decoded.log_probs > -np.inf
        if not is_possible.all():
            states, offsets = states[states >= 0], np.cumsum([0, *np.diff(offsets) * is_possible])
        columns = {
            "name": pa.array(decoded.names, pa.string()),
            "id": decoded.ids,
            "offset": np.full(len(decoded.names), decoded.offset),
            "log_prob": decoded.log_probs,
            "path": pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), states),
        }
        yield pa.RecordBatch.from_pydict(columns)


def create_chunk_rows(job: Job) -> DataFrame:
    return job.trace_paths(_convert_to_rows, SCHEMA).drop("id")


def create_sequence_rows(job: Job) -> DataFrame:
    whole_rows = job.trace_paths(_convert_to_rows, SCHEMA, "whole").drop("id", "offset")
    if not job.source.has_chunks:
        return whole_rows
    sorted_chunks = functions.sort_array(functions.collect_list(functions.struct("offset", "path")))
    concatenated = (
        job.trace_paths(_convert_to_rows, SCHEMA, "chunks")
        .groupBy("name", "id", "log_prob")
        .agg(functions.flatten(sorted_chunks.getField("path")).alias("path"))
    )
    return whole_rows.unionByName(concatenated.drop("id"))


def write_parquet_files(job: Job, output: OutputDirectory) -> None:
    """Bypasses Spark's writer, which handles one value at a time and is slower than decoding."""

    def write_part(decoder: Decoder, results: Iterator[DecodedBatch]) -> Iterator[pa.RecordBatch]:
        temporary_name = get_attempt_name()
        with (
            output.create_temporary_file(temporary_name) as file,
            parquet.ParquetWriter(
                file, PARQUET_SCHEMA, write_statistics=["name", "offset"]
            ) as writer,
        ):
            for rows in _convert_to_rows(decoder, results):
                writer.write_batch(rows.select(PARQUET_SCHEMA.names))
        name = f"part-{TaskContext.get().partitionId():06}.parquet"
        yield pa.RecordBatch.from_pylist([{"temporary_name": temporary_name, "name": name}])

    with output.write_atomically() as final_names:
        final_names.update(
            collect_rows(job.trace_paths(write_part, "temporary_name string, name string"))
        )
        if not final_names:
            # Spark runs no task for an empty input, and a reader needs a file for the schema.
            with output.create_temporary_file("empty") as file:
                parquet.write_table(PARQUET_SCHEMA.empty_table(), file)
            final_names["empty"] = "part-000000.parquet"
