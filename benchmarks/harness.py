"""Shared benchmark infrastructure: settings, process execution, timing and the result type."""

import json
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM_DIRECTORY = ROOT / "build" / "bin"
VITGEN = PROGRAM_DIRECTORY / "vitgen"


class UnavailableError(Exception):
    """A dependency of a suite is missing, so the suite is reported as skipped."""


@dataclass(frozen=True)
class Measurement:
    """One measured value and its optional target bounds. The field names are the JSON keys."""

    work: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def misses_target(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)


@dataclass(frozen=True)
class ResourceUsage:
    seconds: float
    peak_bytes: int


@dataclass
class Context:
    """The settings of one suite run. `directory` is temporary and contains the compile cache."""

    directory: Path
    rng: random.Random
    quick: bool = False
    filters: dict[str, list[str]] = field(default_factory=dict)

    def select_values(self, axis: str, values: Sequence[Any]) -> list[Any]:
        """Return the `values` that --only selects for `axis`; all of them if it has no filter."""
        return [v for v in values if axis not in self.filters or str(v) in self.filters[axis]]

    def run_parts(
        self, **parts: Callable[["Context"], Iterator[Measurement]]
    ) -> Iterator[Measurement]:
        """Yield the measurements of the `parts` whose keyword names --only part=... selects."""
        for name, part in parts.items():
            if self.select_values("part", [name]):
                yield from part(self)

    def generate_seed(self) -> int:
        return self.rng.randrange(2**31)

    def create_temporary_path(self, suffix: str) -> Path:
        return self.directory / f"{self.rng.getrandbits(64):x}{suffix}"


def get_data_path(name: str) -> Path:
    if not os.environ.get("VITGEN_DATA"):
        raise UnavailableError("VITGEN_DATA is not set")
    return Path(os.environ["VITGEN_DATA"]) / name


def capture_output(*command: object) -> bytes:
    return subprocess.run(
        [str(argument) for argument in command], check=True, stdout=subprocess.PIPE
    ).stdout


def run_vitgen_bench(*arguments: object, engines: str, threads: int = 1) -> Any:
    """Run `vitgen bench` and return its parsed JSON output."""
    options = ["--engines", engines, "--threads", threads, "--json", "--quiet"]
    return json.loads(capture_output(VITGEN, "bench", *arguments, *options))


def measure_median_seconds(function: Callable[[], object], duration: float = 0.1) -> float:
    """Call `function` repeatedly for `duration` seconds, and return the median time of a call."""
    samples: list[float] = []
    deadline = time.perf_counter() + duration
    while not samples or time.perf_counter() < deadline:
        start = time.perf_counter()
        function()
        samples.append(time.perf_counter() - start)
    return statistics.median_low(samples)


def measure_process_usage(
    *command: object, run_count: int = 3, output: Path | None = None
) -> ResourceUsage:
    """Return the median time of `run_count` runs after one warm-up run, and the peak memory.

    GNU time measures the memory, because the peak RSS of a direct child would include that of this
    process. `output` is deleted after each run, outside the timed interval, so that the next run's
    time does not include truncating it.
    """

    def run_timed(*arguments: object) -> tuple[float, bytes]:
        start = time.perf_counter()
        process = subprocess.run(
            list(map(str, arguments)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        seconds = time.perf_counter() - start
        if output:
            output.unlink()
        return seconds, process.stderr

    run_timed(*command)
    seconds = statistics.median_low(run_timed(*command)[0] for _ in range(run_count))
    _, report = run_timed("/usr/bin/time", "--format=%M", *command)
    return ResourceUsage(seconds, int(report.split()[-1]) * 1024)
