"""Paths as BED. A run of one label is one row, even if it crosses several chunks.

A chunk's text begins with the suffix of a row that an earlier chunk opened, and ends with the
prefix of a row that a later chunk closes. If those chunks are not consecutive in one task, the
driver merges prefix and suffix, and writes the row to a file that sorts just before that task's.
"""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
from pyspark import TaskContext

from vitgen._decoder import Decoder
from vitgen.spark._output import OutputDirectory, get_attempt_name
from vitgen.spark._session import collect_rows
from vitgen.spark._stages import NO_STATE, DecodedBatch, Job

#: One row for each task's file, with no name, and one for each chunk's suffix and prefix.
SCHEMA = (
    "part int, temporary_name string, name string, id long, offset long, "
    "suffix binary, open_prefix binary"
)
COLUMNS = pa.schema(
    {
        "part": pa.int32(),
        "temporary_name": pa.string(),
        "name": pa.string(),
        "id": pa.int64(),
        "offset": pa.int64(),
        "suffix": pa.binary(),
        "open_prefix": pa.binary(),
    }
)


def _write_part(
    output: OutputDirectory, label_gaps: bool, decoder: Decoder, results: Iterator[DecodedBatch]
) -> Iterator[pa.RecordBatch]:
    part, temporary_name = TaskContext.get().partitionId(), get_attempt_name()
    native = decoder._native
    rows = [{"part": part, "temporary_name": temporary_name}]
    # The prefix of the open row, if this task has it, and the key of the consecutive chunk.
    prefix, next_chunk = b"", ("", 0, 0)
    with output.create_temporary_file(temporary_name) as file:
        for decoded in results:
            boundary, states = decoded.boundary, decoded.paths.concatenated
            steps = None if label_gaps else decoded.steps
            if boundary is None:
                file.write(
                    native.format_bed_rows(decoded.names, states, decoded.paths.offsets, steps)
                )
                continue
            if boundary.final_state == NO_STATE:
                continue
            name, id_, offset = decoded.names[0], decoded.ids[0], decoded.offset
            suffix, text, open_prefix = native.format_bed_chunk(
                name,
                states,
                steps,
                (offset, boundary.previous_state, boundary.is_last),
                boundary.context,
            )
            prefix = prefix if next_chunk == (name, id_, offset) else b""
            if suffix and prefix:
                file.write(prefix + suffix)
                prefix = suffix = b""
            file.write(text)
            prefix, next_chunk = open_prefix or prefix, (name, id_, offset + len(states))
            location = {"part": part, "name": name, "id": id_, "offset": offset}
            rows.append(location | {"suffix": suffix, "open_prefix": open_prefix})
    yield pa.RecordBatch.from_pylist(rows, COLUMNS)


def write_bed_files(job: Job, output: OutputDirectory, label_gaps: bool) -> None:
    with output.write_atomically() as names:
        rows = collect_rows(
            job.trace_paths(lambda *arguments: _write_part(output, label_gaps, *arguments), SCHEMA)
        )
        names.update(
            {row.temporary_name: f"part-{row.part:06}-1.bed" for row in rows if row.temporary_name}
        )
        merged_rows: defaultdict[int, bytes] = defaultdict(bytes)
        prefix = b""
        chunks = (row for row in rows if not row.temporary_name)
        for chunk in sorted(chunks, key=lambda row: (row.name, row.id, row.offset)):
            if chunk.suffix:
                merged_rows[chunk.part] += prefix + chunk.suffix
            prefix = bytes(chunk.open_prefix) or prefix
        for part, text in merged_rows.items():
            with output.create_temporary_file(f"merged-{part}") as file:
                file.write(text)
            names[f"merged-{part}"] = f"part-{part:06}-0.bed"
