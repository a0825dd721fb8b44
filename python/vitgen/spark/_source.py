"""The interface between the input formats and the stages."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession

from vitgen._core import Error
from vitgen._decoder import Decoder
from vitgen.spark._session import get_default_parallelism, share_value

#: Long enough to amortize a chunk's steps before rank convergence, and short enough for a row.
DEFAULT_CHUNK_SIZE = 1 << 22
#: The path of such a chunk takes 1 GB, and a value in Spark is limited to 2 GB.
MAX_CHUNK_SIZE = 1 << 28
#: The maximum partition size in chunks, which bounds the work that a failed task loses.
MAX_PARTITION_CHUNK_COUNT = 32

#: A sequence's name, and an ID that distinguishes it from others of that name.
SequenceKey = tuple[str, int]
#: Selects the rows that are chunks of longer sequences, those that are whole sequences, or both.
RowSelection = Literal["chunks", "whole", "all"]


def is_selected(selection: RowSelection, is_chunk: bool) -> bool:
    return selection in ("all", "chunks" if is_chunk else "whole")


@dataclass
class Batch:
    """Rows whose packed steps are concatenated. Either all rows are chunks, or none is."""

    names: list[str]
    ids: list[int]
    offsets: list[int]
    steps: NDArray[np.uint8]
    lengths: NDArray[np.int64]
    is_chunk: bool

    def iterate_rows(
        self, decoder: Decoder
    ) -> Iterator[tuple[SequenceKey, int, NDArray[np.uint8]]]:
        """Yields each row's sequence, offset and packed steps."""
        rows = np.split(self.steps, np.cumsum(self.lengths[:-1]) * decoder._native.step_bytes)
        for name, id_, offset, steps in zip(self.names, self.ids, self.offsets, rows, strict=True):
            yield (name, id_), offset, steps


#: Runs on the executors, once for each partition.
Stage = Callable[[Decoder, Iterator[Batch]], Iterator[pa.RecordBatch]]


class Source(ABC):
    """Sequences that can be read repeatedly, and are split at the same offsets each time."""

    #: Whether any sequence is split into chunks.
    has_chunks: bool

    def __init__(self, spark: SparkSession, decoder: Decoder, chunk_size: int) -> None:
        if not (isinstance(chunk_size, int | np.integer) and 1 <= chunk_size <= MAX_CHUNK_SIZE):
            raise Error(
                f"chunk_size is {chunk_size!r}; expected an integer from 1 to {MAX_CHUNK_SIZE}"
            )
        self.spark = spark
        self.decoder = decoder
        self.chunk_size = int(chunk_size)
        self.core_count = get_default_parallelism(spark)
        #: A decoder is serialized as its model, and each worker compiles it once for its own CPU.
        self.shared_decoder = share_value(spark, decoder)

    def compute_partition_count(self, input_size: int) -> int:
        """Returns a multiple of the core count."""
        max_partition_size = MAX_PARTITION_CHUNK_COUNT * max(self.chunk_size, DEFAULT_CHUNK_SIZE)
        return self.core_count * (1 + input_size // (self.core_count * max_partition_size))

    @abstractmethod
    def apply_stage(self, stage: Stage, schema: str, selection: RowSelection) -> DataFrame:
        """Returns the output of `stage` for the selected rows. `schema` describes that output."""
