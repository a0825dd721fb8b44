"""Compares the runtime's thread pool with one OpenMP parallel region per loop."""

import statistics
import subprocess
from collections.abc import Iterator

from benchmarks.harness import PROGRAM_DIRECTORY, Context, Measurement


def measure_seconds(method: str, loop_size: int, loop_count: int, process_count: int) -> float:
    """Return the mean time of concurrent processes, each of which uses all CPUs."""
    command = [PROGRAM_DIRECTORY / "benchmark_thread_pool", method, loop_size, loop_count]
    processes = [
        subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE)
        for _ in range(process_count)
    ]
    return statistics.mean(float(process.communicate()[0]) for process in processes)


def run_suite(context: Context) -> Iterator[Measurement]:
    for process_count in context.select_values("processes", [1, 2]):
        for loop_size, loop_count in [(100_000, 300), (1_000_000, 100), (10_000_000, 10)]:
            ratio = statistics.median(
                measure_seconds("regions", loop_size, loop_count, process_count)
                / measure_seconds("pool", loop_size, loop_count, process_count)
                for _ in range(1 if context.quick else 5)
            )
            work = f"Loops of {loop_size:,} multiplications; concurrent processes: {process_count}"
            yield Measurement(work, ratio, "x the speed of a region per loop")
