"""Times FASTA decoding on a local Spark cluster of executor processes, against the vitgen command.

Start-up time is excluded: each cluster first runs a small job of the same kind.
"""

import itertools
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark
import vitgen
import vitgen.spark
from pyspark.sql import SparkSession

from benchmarks.harness import VITGEN, Context, Measurement, capture_output
from benchmarks.workloads import Model, create_random_model, sample_sequences, write_sequences

STATE_COUNT = 16
#: The input repeats this many sampled symbols, because sampling all would dominate the time.
PERIOD = 2_000_000
READ_LENGTH = 1000
MEGABYTE = 2**20
#: Maps each Spark output format to the equivalent --report value of the command.
REPORTS = {"bed": "bed", "parquet": "path"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float


class Run(NamedTuple):
    cost: Cost
    #: The RSS of the driver's Python process plus its live Java heap, after the job.
    driver_bytes: int


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and its descendants, running or exited.

    The descendants are the JVM, the executors and the Python workers.
    """
    current_process, total = psutil.Process(), 0.0
    for process in [current_process, *current_process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure_cost(function: Callable[[], object]) -> Cost:
    cpu, start = get_cpu_seconds(), time.perf_counter()
    function()
    return Cost(time.perf_counter() - start, get_cpu_seconds() - cpu)


@contextmanager
def start_cluster(executor_count: int) -> Iterator[SparkSession]:
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": str(executor_count),
    }
    master = f"local-cluster[{executor_count},1,1024]"
    with SparkSession.builder.master(master).config(map=settings).getOrCreate() as spark:
        yield spark


def measure_spark_job(spark: SparkSession, model: Model, fasta: Path, output: Path) -> Run:
    def run_job() -> None:
        decoder, source = vitgen.compile(model.path), vitgen.spark.Fasta(spark, fasta)
        write_output = (
            vitgen.spark.write_bed if output.suffix == ".bed" else vitgen.spark.write_parquet
        )
        write_output(decoder, source, output)

    shutil.rmtree(output, ignore_errors=True)
    cost = measure_cost(run_job)
    java = spark.sparkContext._jvm.java.lang.Runtime.getRuntime()
    java.gc()
    return Run(cost, psutil.Process().memory_info().rss + java.totalMemory() - java.freeMemory())


def measure_command(model: Model, fasta: Path, report: str) -> Cost:
    output = fasta.with_suffix(".out")
    arguments = [
        "decode",
        model.path,
        fasta,
        "--report",
        report,
        "-o",
        output,
        "--threads",
        1,
        "-q",
    ]
    cost = measure_cost(lambda: capture_output(VITGEN, *arguments))
    output.unlink()
    return cost


def write_input(context: Context, model: Model, shape: str, length: int) -> Path:
    if shape == "one":
        return write_sequences(
            context, model, sample_sequences(context, model, [PERIOD]), length // PERIOD
        ).path
    path = write_sequences(
        context, model, sample_sequences(context, model, [READ_LENGTH] * (PERIOD // READ_LENGTH))
    ).path
    records = path.read_bytes()
    with path.open("ab") as file:
        file.writelines([records] * (length // PERIOD - 1))
    return path


def create_measurements(
    work: str, command: Cost, small_run: Run, runs: dict[int, Run]
) -> Iterator[Measurement]:
    for executor_count, (cost, _) in runs.items():
        detail = f"{cost.cpu_seconds:.3g} s against {command.cpu_seconds:.3g}"
        ratio = cost.cpu_seconds / command.cpu_seconds
        name = f"{work}, {executor_count} executor{'s' * (executor_count > 1)}"
        yield Measurement(name, ratio, "x the command's CPU time", at_most=3, detail=detail)
    if len(runs) == 2:
        one_executor, two_executors = (run.cost.seconds for run in runs.values())
        detail = f"{two_executors:.3g} s against {one_executor:.3g}"
        yield Measurement(
            f"{work}, 2 executors",
            one_executor / two_executors,
            "x as fast as one",
            1.6,
            detail=detail,
        )
    small, large = small_run.driver_bytes, runs[max(runs)].driver_bytes
    detail = f"{large / MEGABYTE:.0f} MB against {small / MEGABYTE:.0f}"
    unit = "x the driver's memory for a tenth"
    yield Measurement(work, large / small, unit, at_most=1.1, detail=detail)


def run_suite(context: Context) -> Iterator[Measurement]:
    length = 100_000_000 if context.quick else 1_000_000_000
    model = create_random_model(context, "sticky", STATE_COUNT)
    shapes = context.select_values("shape", ["one", "many"])
    cases = list(itertools.product(shapes, context.select_values("output", list(REPORTS))))
    files = {
        shape: [write_input(context, model, shape, size) for size in (length // 10, length)]
        for shape in shapes
    }
    small_runs: dict[tuple[str, str], Run] = {}
    runs: dict[tuple[str, str], dict[int, Run]] = {case: {} for case in cases}
    for executor_count in context.select_values("executors", [1, 2]):
        with start_cluster(executor_count) as spark:
            for case in cases:
                output = context.directory / f"spark.{case[1]}"
                small_runs[case], runs[case][executor_count] = (
                    measure_spark_job(spark, model, fasta, output) for fasta in files[case[0]]
                )
    for shape, kind in cases:
        _, command = (measure_command(model, fasta, REPORTS[kind]) for fasta in files[shape])
        count = "one sequence" if shape == "one" else f"{length // READ_LENGTH:,} sequences"
        work = f"{length:,} symbols as {count}, to {'BED' if kind == 'bed' else 'Parquet'}"
        yield from create_measurements(work, command, small_runs[shape, kind], runs[shape, kind])
