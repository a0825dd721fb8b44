"""In-memory batches: dense models against peak core throughput and hmmlearn, and the speedups from
threads and specialisation."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks import peers
from benchmarks.harness import Context, Measurement, run_vitgen_bench
from benchmarks.workloads import (
    Input,
    Model,
    create_random_input,
    create_random_model,
    create_uniform_batch,
    sample_skewed_lengths,
)


@dataclass(frozen=True)
class Timing:
    """Warm seconds per step of two engines, and one core's peak add-min pairs per second."""

    generated: float
    generic: float
    peak_rate: float

    def __str__(self) -> str:
        return (
            f"{self.generated * 1e9:.3g} ns a symbol; {self.generic / self.generated:.2f}x generic"
        )


def measure_timing(model: Model, batch: Input, report: str = "scores", threads: int = 1) -> Timing:
    arguments = [model.path, "--input", batch.path, "--report", report]
    results = run_vitgen_bench(*arguments, engines="generic,generated", threads=threads)
    runs = {
        name: engine_timing["run"] for name, engine_timing in results["cases"][0]["engines"].items()
    }
    return Timing(
        runs["generated"] / batch.step_count, runs["generic"] / batch.step_count, results["limit"]
    )


def measure_dense_scores(context: Context) -> Iterator[Measurement]:
    for state_count in context.select_values(
        "states", [2, 8, 48] if context.quick else [2, 4, 8, 16, 48, 256, 1024]
    ):
        model = create_random_model(context, "dense", state_count)
        batch = create_uniform_batch(context, model)
        timing = measure_timing(model, batch)
        work = f"Scores, dense, {state_count} states"
        if state_count <= 4:
            ratio = peers.measure_hmmlearn_core(model, batch.sequences) / timing.generated
            yield Measurement(work, ratio, "x hmmlearn's core", at_least=30, detail=str(timing))
        else:
            percent_of_peak = 100 * model.edge_count / timing.generated / timing.peak_rate
            detail = f"{timing}; limit {timing.peak_rate / 1e9:.0f} G"
            yield Measurement(work, percent_of_peak, "% of the limit", at_least=60, detail=detail)


def measure_dense_paths(context: Context) -> Iterator[Measurement]:
    for state_count in context.select_values(
        "states", [2, 16] if context.quick else [2, 4, 8, 16, 48, 256]
    ):
        model = create_random_model(context, "dense", state_count)
        batch = create_uniform_batch(context, model)
        timing = measure_timing(model, batch, "path")
        ratio = peers.measure_hmmlearn_core(model, batch.sequences) / timing.generated
        work = f"Paths, dense, {state_count} states"
        yield Measurement(work, ratio, "x hmmlearn's core", at_least=15, detail=str(timing))


def measure_thread_scaling(context: Context) -> Iterator[Measurement]:
    for state_count in context.select_values("states", [16] if context.quick else [4, 16, 48]):
        model = create_random_model(context, "dense", state_count)
        batch = create_random_input(
            context, model, sample_skewed_lengths(context, 160_000_000 // (16 * state_count))
        )
        one_thread, two_threads = (
            measure_timing(model, batch, threads=thread_count) for thread_count in (1, 2)
        )
        work = f"Two threads, mixed lengths, dense, {state_count} states"
        yield Measurement(
            work,
            one_thread.generated / two_threads.generated,
            "x one",
            at_least=1.8,
            detail=str(two_threads),
        )


def measure_sparse_speedup(context: Context) -> Iterator[Measurement]:
    for shape in context.select_values("shape", ["sparse", "banded", "chain", "hub"]):
        for state_count in context.select_values(
            "states", [16] if context.quick else [8, 16, 32, 64]
        ):
            model = create_random_model(context, shape, state_count)
            timing = measure_timing(model, create_uniform_batch(context, model, 1e8))
            work = f"Generated code, {shape}, {state_count} states"
            detail = f"{timing.generated * 1e9:.3g} ns a symbol"
            yield Measurement(
                work, timing.generic / timing.generated, "x generic", 2, detail=detail
            )


def measure_compile_time(context: Context) -> Iterator[Measurement]:
    sizes = {"dense": [32, 64, 1000], "sparse": [256, 1000, 250_000], "banded": [140_000]}
    for shape in context.select_values("shape", list(sizes)):
        for state_count in context.select_values(
            "states", sizes[shape][:1] if context.quick else sizes[shape]
        ):
            model = create_random_model(context, shape, state_count)
            batch = create_random_input(context, model, [16] * 32)
            arguments = [model.path, "--input", batch.path, "--seconds", 0]
            engine_timing = run_vitgen_bench(*arguments, engines="generated")["cases"][0][
                "engines"
            ]["generated"]
            work = f"Specialise and compile, {shape}, {model.edge_count:,} edges"
            seconds = (
                engine_timing["planning"]
                + engine_timing["specialising"]
                + engine_timing["compiling"]
            )
            detail = f"of which planning {engine_timing['planning']:.2g} s"
            yield Measurement(work, seconds, " s", at_most=2, detail=detail)


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(
        dense=measure_dense_scores,
        paths=measure_dense_paths,
        threads=measure_thread_scaling,
        sparse=measure_sparse_speedup,
        compiling=measure_compile_time,
    )
