"""The map, connect and trace stages. The runtime does the arithmetic; this module moves data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from vitgen._core import Error
from vitgen._decoder import Decoder
from vitgen._paths import Paths
from vitgen.spark._session import collect_rows, share_value
from vitgen.spark._source import Batch, RowSelection, SequenceKey, Source

NO_STATE = -1
_SUMMARY_SCHEMA = (
    "name string, id long, offset long, length long, transfer binary, head binary, tail binary"
)


class ChunkSummary(NamedTuple):
    offset: int
    length: int
    #: The serialized transfer matrix.
    transfer: bytes
    #: The first and the last `gap_context_length` steps, or all if there are fewer.
    head: bytes
    tail: bytes


class ChunkBoundary(NamedTuple):
    """The data from the rest of a sequence that tracing one chunk needs."""

    log_prob: float = 0
    #: The states at the step before the chunk and at its last step.
    previous_state: int = NO_STATE
    final_state: int = NO_STATE
    is_last: bool = True
    #: The steps before and after the chunk that decide whether its edges are in a run of N.
    context: tuple[bytes, bytes] = (b"", b"")


#: The boundaries of each sequence's non-empty chunks, by offset.
Boundaries = dict[SequenceKey, dict[int, ChunkBoundary]]


@dataclass
class DecodedBatch:
    """Whole sequences, or one chunk of a longer sequence."""

    names: list[str]
    ids: list[int]
    log_probs: NDArray[np.float64]
    paths: Paths
    steps: NDArray[np.uint8]
    offset: int = 0
    boundary: ChunkBoundary | None = None


#: Runs on the executors, once for each partition.
Writer = Callable[[Decoder, Iterator[DecodedBatch]], Iterator[pa.RecordBatch]]


def _map_chunks(decoder: Decoder, batches: Iterator[Batch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for (name, id_), offset, steps in batch.iterate_rows(decoder):
            length = len(steps) // decoder._native.step_bytes
            transfer = decoder._native.map_chunk(steps, offset == 0) if length else b""
            row = {"name": name, "id": id_, "offset": offset, "length": length}
            size = decoder._native.gap_context_length
            head, tail = bytes(steps[:size]), bytes(steps[max(len(steps) - size, 0) :])
            yield pa.RecordBatch.from_pylist(
                [row | {"transfer": transfer, "head": head, "tail": tail}]
            )


def _check_contiguous(name: str, chunks: list[ChunkSummary]) -> None:
    expected_offset = 0
    for offset, length, *_ in chunks:
        if offset > expected_offset:
            raise Error(
                f"sequence {name!r}: a chunk is missing, "
                f"from offset {expected_offset} up to {offset}"
            )
        if offset < expected_offset:
            raise Error(
                f"sequence {name!r}: the chunk at offset {offset} overlaps the symbols before "
                f"{expected_offset}; offsets count symbols from 0, and names must be unique"
            )
        expected_offset += length


def _connect_chunks(
    decoder: Decoder, name: str, summaries: list[ChunkSummary]
) -> dict[int, ChunkBoundary]:
    chunks = sorted(chunk for chunk in summaries if chunk.length)
    _check_contiguous(name, chunks)
    log_prob, final_states = decoder._native.connect_chunks([chunk.transfer for chunk in chunks])
    states = [NO_STATE, *(final_states or [NO_STATE] * len(chunks))]
    size = decoder._native.gap_context_length
    preceding, following = [b""], [b""]
    for earlier, later in zip(chunks[:-1], chunks[:0:-1], strict=True):
        preceding.append((preceding[-1] + earlier.tail)[-size:])
        following.append((later.head + following[-1])[:size])
    contexts = list(zip(preceding, reversed(following), strict=True))
    return {
        chunk.offset: ChunkBoundary(
            log_prob, states[index], states[index + 1], chunk is chunks[-1], contexts[index]
        )
        for index, chunk in enumerate(chunks)
    }


def _trace_chunks(decoder: Decoder, batch: Batch, boundaries: Boundaries) -> Iterator[DecodedBatch]:
    for key, offset, steps in batch.iterate_rows(decoder):
        # An empty chunk produces a row only if its whole sequence is empty.
        if len(steps) == 0 and (boundaries[key] or offset):
            continue
        boundary = boundaries[key].get(offset, ChunkBoundary())
        if boundary.final_state == NO_STATE:
            path = np.empty(0, np.int32)
        else:
            path = decoder._native.trace_chunk(steps, boundary.previous_state, boundary.final_state)
        paths, log_probs = Paths(path, np.array([0, len(path)])), np.array([boundary.log_prob])
        yield DecodedBatch([key[0]], [key[1]], log_probs, paths, steps, offset, boundary)


def _decode_batches(
    decoder: Decoder, batches: Iterator[Batch], boundaries: Boundaries
) -> Iterator[DecodedBatch]:
    for batch in batches:
        if batch.is_chunk:
            yield from _trace_chunks(decoder, batch, boundaries)
        else:
            log_probs, states, offsets = decoder._native.decode_packed_steps(
                batch.steps, batch.lengths
            )
            yield DecodedBatch(
                batch.names, batch.ids, log_probs, Paths(states, offsets), batch.steps
            )


class Job:
    """A source whose chunks are mapped and connected. Only their summaries reach the driver."""

    def __init__(self, source: Source) -> None:
        self.source = source
        summaries: defaultdict[SequenceKey, list[ChunkSummary]] = defaultdict(list)
        if source.has_chunks:
            rows = collect_rows(source.apply_stage(_map_chunks, _SUMMARY_SCHEMA, "chunks"))
            for name, id_, offset, length, *blobs in rows:
                summaries[name, id_].append(ChunkSummary(offset, length, *map(bytes, blobs)))
        boundaries = {
            key: _connect_chunks(source.decoder, key[0], chunks)
            for key, chunks in summaries.items()
        }
        self._boundaries = share_value(source.spark, boundaries)

    def trace_paths(
        self, writer: Writer, schema: str, selection: RowSelection = "all"
    ) -> DataFrame:
        """Returns the output of `writer`, which receives the paths on the executors."""
        boundaries = self._boundaries

        def run_stage(decoder: Decoder, batches: Iterator[Batch]) -> Iterator[pa.RecordBatch]:
            return writer(decoder, _decode_batches(decoder, batches, boundaries.value))

        return self.source.apply_stage(run_stage, schema, selection)
