"""Viterbi decoding on Apache Spark, of many sequences and of ones too long for one machine."""

from __future__ import annotations

from pathlib import Path

try:
    import pyarrow  # noqa: F401
    from pyspark.sql import DataFrame
except ImportError as error:
    raise ImportError(f"{error}; vitgen.spark needs: pip install 'vitgen[spark]'") from error

from vitgen._arrays import create_type_error
from vitgen._core import Error
from vitgen._decoder import Decoder
from vitgen.spark import _bed, _rows
from vitgen.spark._fasta import Fasta, FastaSource
from vitgen.spark._locations import parse_encoded_uri, resolve_location
from vitgen.spark._output import OutputDirectory
from vitgen.spark._source import DEFAULT_CHUNK_SIZE, Source
from vitgen.spark._stages import Job
from vitgen.spark._table import TableSource, find_column

__all__ = ["Fasta", "decode", "write_bed", "write_parquet"]


def _check_arguments(decoder: Decoder, sequences: DataFrame | Fasta) -> None:
    if not isinstance(decoder, Decoder):
        raise create_type_error("decoder", decoder, "the result of vitgen.compile")
    if decoder._algorithm != "viterbi":
        raise Error('the model has algorithm="map", but vitgen.spark decodes only by Viterbi')
    if not isinstance(sequences, DataFrame | Fasta):
        raise create_type_error("sequences", sequences, "a Spark DataFrame or vitgen.spark.Fasta")


def _create_source(decoder: Decoder, sequences: DataFrame | Fasta, chunk_size: int) -> Source:
    if isinstance(sequences, Fasta):
        return FastaSource(decoder, sequences, chunk_size)
    return TableSource(decoder, sequences, chunk_size)


def _create_output(
    sequences: DataFrame | Fasta, path: str | Path, overwrite: bool
) -> OutputDirectory:
    if isinstance(sequences, Fasta):
        spark, inputs = sequences.spark, sequences.list_files()
    else:
        spark, inputs = sequences.sparkSession, list(map(parse_encoded_uri, sequences.inputFiles()))
    return OutputDirectory(resolve_location(spark, "folder", path), overwrite, inputs)


def decode(
    decoder: Decoder,
    sequences: DataFrame | Fasta,
    *,
    chunked: bool | None = None,
    chunk_size: int = DEFAULT_CHUNK_SIZE,
) -> DataFrame:
    """Return the best path of each sequence, as the columns name, log_prob and path.

    `sequences` has the columns name and sequence, or name, offset and symbols if its rows are
    chunks. A sequence longer than `chunk_size` is split and decoded on many executors in parallel.
    A `chunked` result has a row for each chunk, with its offset and its whole sequence's log_prob.
    That is the default unless the input has a row for each sequence.

    This call maps and connects the chunks. Paths are traced when the result is evaluated.
    """
    _check_arguments(decoder, sequences)
    job = Job(_create_source(decoder, sequences, chunk_size))
    if chunked is None:
        chunked = isinstance(sequences, Fasta) or find_column(sequences, "offset") is not None
    return _rows.create_chunk_rows(job) if chunked else _rows.create_sequence_rows(job)


def write_parquet(
    decoder: Decoder,
    sequences: DataFrame | Fasta,
    folder: str | Path,
    *,
    overwrite: bool = False,
    chunk_size: int = DEFAULT_CHUNK_SIZE,
) -> None:
    """Write the chunked result of `decode`, several times faster than Spark's writer does.

    `folder` is the output directory's path or URI, which every executor must be able to access.
    With `overwrite`, the files of an earlier job are replaced after this one has succeeded.
    """
    _check_arguments(decoder, sequences)
    output = _create_output(sequences, folder, overwrite)
    _rows.write_parquet_files(Job(_create_source(decoder, sequences, chunk_size)), output)


def write_bed(
    decoder: Decoder,
    sequences: DataFrame | Fasta,
    folder: str | Path,
    *,
    overwrite: bool = False,
    chunk_size: int = DEFAULT_CHUNK_SIZE,
    label_gaps: bool = False,
) -> None:
    """Like `write_parquet`, but write a BED row for each run of equal labels.

    Runs of 100 or more Ns get no rows, unless the model lists N or `label_gaps` is set.
    """
    _check_arguments(decoder, sequences)
    output = _create_output(sequences, folder, overwrite)
    _bed.write_bed_files(Job(_create_source(decoder, sequences, chunk_size)), output, label_gaps)
