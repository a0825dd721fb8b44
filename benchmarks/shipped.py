"""Times decoders that vitgen_add_decoder builds in a project with no build type or flags."""

import time
from collections.abc import Iterator

from benchmarks.harness import Context, Measurement, capture_output, get_data_path
from benchmarks.interfaces import (
    Job,
    configure_consumer,
    get_supported_isas,
    measure_engine,
    measure_library,
)
from benchmarks.workloads import (
    Model,
    create_random_input,
    create_random_model,
    create_uniform_batch,
)

COMPILERS = ["g++", "clang++-22"]
# (shape, state_count, symbol_count)
MODELS = [
    ("dense", 2, 6),
    ("dense", 8, 4),
    ("dense", 48, 4),
    ("sparse", 64, 4),
    ("sparse", 1000, 4),
    ("banded", 200, 4),
    ("hub", 102, 20),
    ("hub", 1003, 20),
]


def measure_kernels(context: Context) -> Iterator[Measurement]:
    for isa in context.select_values("isa", get_supported_isas()):
        for shape, state_count, symbol_count in MODELS[1::3] if context.quick else MODELS:
            if not (
                context.select_values("shape", [shape])
                and context.select_values("states", [state_count])
            ):
                continue
            model = create_random_model(context, shape, state_count, symbol_count)
            inputs = {
                "a batch": create_uniform_batch(context, model, edge_visit_count=1e8),
                "one sequence": create_random_input(context, model, [3500]),
            }
            for compiler in context.select_values("compiler", COMPILERS):
                for name, sequences in inputs.items():
                    job = Job(model, sequences, "scores", isa)
                    ratio = measure_library(context, job, compiler) / measure_engine(context, job)
                    work = f"{compiler}, {isa}, {shape} {state_count}, {name}"
                    yield Measurement(work, ratio, "x the time in process", at_most=1.15)


def measure_call_overhead(context: Context) -> Iterator[Measurement]:
    model = create_random_model(context, "dense", 2, 6)
    job = Job(
        model, create_random_input(context, model, [10] * 1000), "calls", get_supported_isas()[0]
    )
    for compiler in context.select_values("compiler", COMPILERS):
        seconds = measure_library(context, job, compiler) / len(job.input.sequences)
        work = f"{compiler}, one score of 10 symbols with 2 states"
        yield Measurement(work, seconds * 1e9, " ns", at_most=200)


def measure_build_time(context: Context) -> Iterator[Measurement]:
    paths = sorted(get_data_path("paper/models").glob("*.chmm"))
    paths = [path for path in paths if context.select_values("model", [path.stem])]
    for compiler in context.select_values("compiler", COMPILERS):
        seconds = {}
        for path in paths[:1] if context.quick else paths:
            build_directory = configure_consumer(
                context, Model(path), "avx512;avx2;sse2;neon", compiler
            )
            start = time.perf_counter()
            capture_output("cmake", "--build", build_directory, "--target", "timed")
            seconds[path.name] = time.perf_counter() - start
        slowest = max(seconds, key=seconds.__getitem__)
        work = f"{compiler}, generating and compiling the slowest of the paper's models"
        yield Measurement(work, seconds[slowest], " s", at_most=5, detail=slowest)


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(
        kernels=measure_kernels, calls=measure_call_overhead, building=measure_build_time
    )
