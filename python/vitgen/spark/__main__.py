"""Decode FASTA, FASTQ or Parquet on Spark, and write Parquet or BED."""

import argparse
import re
import sys
from functools import partial

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

import vitgen
from vitgen.spark import Fasta, write_bed, write_parquet
from vitgen.spark._source import DEFAULT_CHUNK_SIZE

FASTA_EXTENSION = re.compile(
    r"\.(fa|fasta|fna|faa|fas|ffn|mfa|fq|fastq)(\.(gz|bgz|zst|xz|bz2))?\*?$", re.IGNORECASE
)


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="vitgen_spark.py", description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="a model file, which only the driver reads")
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="files, directories or glob patterns"
    )
    parser.add_argument("-o", "--output", metavar="DIRECTORY", required=True)
    parser.add_argument(
        "--from",
        dest="input_format",
        choices=["fasta", "parquet"],
        help="fasta includes FASTQ; default: by the first input's extension",
    )
    parser.add_argument(
        "--to",
        dest="output_format",
        choices=["parquet", "bed"],
        help="default: bed if DIRECTORY ends in .bed",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier job's output")
    parser.add_argument(
        "--unknown",
        metavar="missing|SYMBOL",
        help="the replacement for symbols not in the alphabet",
    )
    parser.add_argument(
        "--integers",
        choices=["index", "value"],
        default="auto",
        help="how to read integer arrays if the alphabet's symbols are integers",
    )
    parser.add_argument(
        "--split",
        choices=["fields", "characters"],
        default="auto",
        help="how to read text that has separators",
    )
    parser.add_argument("--drop-gaps", action="store_true", help="remove alignment gaps")
    parser.add_argument(
        "--chunk-size",
        type=int,
        default=DEFAULT_CHUNK_SIZE,
        metavar="N",
        help="default: %(default)s symbols",
    )
    parser.add_argument("--label-gaps", action="store_true", help="write BED rows over runs of N")
    return parser.parse_args(argv)


def run_job(spark: SparkSession, arguments: argparse.Namespace) -> None:
    decoder = vitgen.compile(
        arguments.model,
        unknown=arguments.unknown,
        integers=arguments.integers,
        split=arguments.split,
        drop_gaps=arguments.drop_gaps,
    )
    input_format = arguments.input_format or (
        "fasta" if FASTA_EXTENSION.search(arguments.inputs[0]) else "parquet"
    )
    sequences = (
        Fasta(spark, *arguments.inputs)
        if input_format == "fasta"
        else spark.read.parquet(*arguments.inputs)
    )
    output_format = arguments.output_format or (
        "bed" if arguments.output.rstrip("/").endswith(".bed") else "parquet"
    )
    write_track = partial(write_bed, label_gaps=arguments.label_gaps)
    (write_track if output_format == "bed" else write_parquet)(
        decoder,
        sequences,
        arguments.output,
        overwrite=arguments.overwrite,
        chunk_size=arguments.chunk_size,
    )


def main(argv: list[str] | None = None) -> None:
    arguments = parse_arguments(argv)
    spark = SparkSession.builder.appName("vitgen").getOrCreate()
    try:
        run_job(spark, arguments)
    except (vitgen.Error, PySparkException) as error:
        sys.exit(f"vitgen: {error}")


if __name__ == "__main__":
    main()
