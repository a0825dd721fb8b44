"""Samples all shapes, sizes, inputs, reports, interfaces and ISAs, against the fastest peer."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from benchmarks import peers
from benchmarks.harness import Context, Measurement, run_vitgen_bench
from benchmarks.interfaces import INTERFACES, Job, get_supported_isas
from benchmarks.workloads import (
    Model,
    create_random_input,
    create_random_model,
    sample_skewed_lengths,
)

SHAPES = ["dense", "banded", "chain", "hub", "sparse", "left_to_right", "vocabulary", "shuffled"]
STATE_COUNTS = [2, 8, 32, 128, 1024, 10_000, 100_000]
INPUTS = ["one-short", "one-long", "many-short", "skewed"]
MAX_DENSE_STATE_COUNT = 1024
# The timing of a cold run shorter than this is dominated by noise.
MIN_COLD_RUN_SECONDS = 0.002
MAX_SLOWDOWN = 1.25


@dataclass(frozen=True, order=True)
class Configuration:
    shape: str
    state_count: int
    input: str
    report: str
    interface: str
    isa: str


def create_model(context: Context, shape: str, state_count: int) -> Model:
    if shape == "shuffled":
        return create_random_model(context, "hub", state_count, 20, "shuffled")
    symbol_count = 10_000 if shape == "vocabulary" else context.rng.choice([4, 20])
    return create_random_model(context, shape, state_count, symbol_count)


def sample_lengths(context: Context, kind: str, model: Model) -> list[int]:
    step_count = int(np.clip(2e8 / model.edge_count, 2_000, 1_000_000))
    if kind == "many-short":
        return [context.rng.randint(10, 50) for _ in range(step_count // 30)]
    if kind == "skewed":
        return sample_skewed_lengths(context, step_count)
    return [100 if kind == "one-short" else step_count]


def measure_engines(job: Job, engines: list[str]) -> dict[str, dict[str, float]]:
    timings = run_vitgen_bench(*job.get_bench_arguments(), engines=",".join(engines))["cases"][0][
        "engines"
    ]
    return {name: timing for name, timing in timings.items() if "refused" not in timing}


def measure_selection_slowdown(work: str, job: Job) -> Measurement:
    """Return the larger slowdown of two automatic decisions: the kernel, and whether to compile.

    The machine's speed can halve briefly, so a slowdown above MAX_SLOWDOWN is measured again, up to
    three times in total, and each engine's minimum time is used.
    """
    kernels = ["lanes", "rows", *(["live"] if job.model.symbol_count > 256 else [])]
    forced = ["generic", "generated", *(f"generated:{name}" for name in kernels)]
    warm: dict[str, float] = {}
    cold: dict[str, float] = {}
    for _ in range(3):
        # A process has only one cold run, and its first engine incurs the page faults.
        for engines in (forced, ["auto"], ["generic"]):
            for name, timing in measure_engines(job, engines).items():
                cold[name] = min(cold.get(name, math.inf), timing["cold"])
                if engines is forced:
                    warm[name] = min(warm.get(name, math.inf), timing["run"])
        slowdown, fastest_engine = max(
            (
                times[automatic_engine] / min(times.values()),
                f"{min(times, key=times.__getitem__)}, {cache_state}",
            )
            for times, automatic_engine, cache_state in (
                (warm, "generated", "warm"),
                (cold, "auto", "cold"),
            )
            if cache_state == "warm" or cold["auto"] > MIN_COLD_RUN_SECONDS
        )
        if slowdown <= MAX_SLOWDOWN:
            break
    return Measurement(
        work,
        slowdown,
        "x the best forced choice's time",
        at_most=MAX_SLOWDOWN,
        detail=fastest_engine,
    )


def measure_configuration(context: Context, configuration: Configuration) -> Iterator[Measurement]:
    model = create_model(context, configuration.shape, configuration.state_count)
    batch = create_random_input(context, model, sample_lengths(context, configuration.input, model))
    job = Job(model, batch, configuration.report, configuration.isa)
    work = " ".join(map(str, astuple(configuration))) + f" K={model.symbol_count}"

    vitgen_seconds = INTERFACES[configuration.interface](context, job)
    peer_seconds, name = peers.measure_fastest_peer(
        context, model, batch.sequences, configuration.report
    )
    peer_seconds *= batch.step_count
    if configuration.interface == "command":
        peer_seconds += peers.measure_startup(context, model, name)
    results = run_vitgen_bench(*job.get_bench_arguments(), engines="generic")
    generic = results["cases"][0]["engines"]["generic"]["run"]
    percent_of_peak = 100 * model.edge_count * batch.step_count / vitgen_seconds / results["limit"]
    detail = f"{vitgen_seconds / batch.step_count * 1e9:.3g} ns a symbol; "
    detail += f"{generic / vitgen_seconds:.2f}x generic in memory"
    yield Measurement(
        work,
        peer_seconds / vitgen_seconds,
        f"x {name}",
        2,
        detail=f"{detail}; {percent_of_peak:.2g}% of the limit",
    )
    if configuration.interface == "engine":
        yield measure_selection_slowdown(work, job)


def measure_configurations(context: Context) -> Iterator[Measurement]:
    """Measure a random sample of the configurations. --only cells=N sets the sample size."""
    axes = {
        "shape": SHAPES,
        "states": STATE_COUNTS,
        "input": INPUTS,
        "report": ["scores", "path"],
        "interface": list(INTERFACES),
        "isa": get_supported_isas(),
    }
    all_configurations = itertools.starmap(
        Configuration, itertools.product(*itertools.starmap(context.select_values, axes.items()))
    )
    feasible = [
        c
        for c in all_configurations
        if c.state_count <= MAX_DENSE_STATE_COUNT or c.shape not in ("dense", "vocabulary")
    ]
    count = int(context.filters.get("cells", ["8" if context.quick else "200"])[0])
    for configuration in sorted(context.rng.sample(feasible, min(count, len(feasible)))):
        yield from measure_configuration(context, configuration)


def measure_scaling(context: Context) -> Iterator[Measurement]:
    def measure_seconds(model: Model, sequence_count: int) -> float:
        job = Job(
            model,
            create_random_input(context, model, [500] * sequence_count),
            "scores",
            get_supported_isas()[0],
        )
        return INTERFACES["engine"](context, job)

    for shape in context.select_values("shape", SHAPES[:2] if context.quick else SHAPES):
        sizes = (100, 316) if shape in ("dense", "vocabulary") else (1000, 10_000)
        small, large = (create_model(context, shape, state_count) for state_count in sizes)
        base = measure_seconds(small, 64)
        yield Measurement(
            f"Ten times the input, {shape}", measure_seconds(small, 640) / base, "x", at_most=11
        )
        yield Measurement(
            f"Ten times the edges, {shape}", measure_seconds(large, 64) / base, "x", at_most=30
        )


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(cells=measure_configurations, growth=measure_scaling)
