"""vitgen's interfaces. Each function returns the seconds for one job, on one thread and with a warm
compile cache."""

import importlib
import platform
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    ROOT,
    VITGEN,
    Context,
    capture_output,
    measure_median_seconds,
    measure_process_usage,
    run_vitgen_bench,
)
from benchmarks.workloads import Input, Model


@dataclass(frozen=True)
class Job:
    model: Model
    input: Input
    report: str
    isa: str

    def get_options(self) -> list[object]:
        return ["--report", self.report, "--isa", self.isa]

    def get_bench_arguments(self) -> list[object]:
        """Return the arguments of `vitgen bench` for this job."""
        return [self.model.path, "--input", self.input.path, "--seconds", 0.02, *self.get_options()]


def get_supported_isas() -> list[str]:
    """Return the host's instruction sets, widest first, excluding SSE2."""
    if platform.machine() == "aarch64":
        return ["neon"]
    return ["avx512", "avx2"] if "avx512bw" in Path("/proc/cpuinfo").read_text() else ["avx2"]


def measure_engine(_context: Context, job: Job) -> float:
    """Time generated code on sequences in memory."""
    return float(
        run_vitgen_bench(*job.get_bench_arguments(), engines="generated")["cases"][0]["engines"][
            "generated"
        ]["run"]
    )


def measure_command(_context: Context, job: Job) -> float:
    """Time a whole `vitgen decode` process, from reading the model to printing the report."""
    command = [VITGEN, "decode", job.model.path, job.input.path, "--threads", 1, "--quiet"]
    return measure_process_usage(*command, *job.get_options()).seconds


def configure_consumer(context: Context, model: Model, isas: str, compiler: str = "c++") -> Path:
    """Configure benchmarks/consumer with no build type or flags; return its build directory."""
    prefix = context.directory / "installed"
    if not prefix.exists():
        capture_output("cmake", "--install", ROOT / "build", "--prefix", prefix)
    build_directory = context.directory / f"consumer-{compiler}"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    settings += [f"-DMODEL={model.path}", f"-DISA={isas}"]
    capture_output(
        "cmake", "-S", ROOT / "benchmarks" / "consumer", "-B", build_directory, *settings
    )
    return build_directory


def measure_library(context: Context, job: Job, compiler: str = "c++") -> float:
    """Time a program that is built with vitgen_add_decoder."""
    build_directory = configure_consumer(context, job.model, job.isa, compiler)
    capture_output("cmake", "--build", build_directory)
    text_path = context.create_temporary_path(".txt")
    names = np.array(job.model.json["alphabet"], dtype=object)
    text_path.write_text(
        "".join(" ".join(names[symbols]) + "\n" for symbols in job.input.sequences)
    )
    return float(capture_output(build_directory / "consumer", text_path, job.report))


def measure_python(_context: Context, job: Job) -> float:
    """Time the Python package's batch calls on a list of NumPy arrays."""
    vitgen = importlib.import_module("vitgen")
    decoder = vitgen.compile(job.model.path, engine="generated", isa=job.isa, threads=1)
    call = decoder.decode_batch if job.report == "path" else decoder.score_batch
    call(job.input.sequences)
    return measure_median_seconds(lambda: call(job.input.sequences), 0.02)


INTERFACES: dict[str, Callable[[Context, Job], float]] = {
    "engine": measure_engine,
    "command": measure_command,
    "library": measure_library,
    "python": measure_python,
}
