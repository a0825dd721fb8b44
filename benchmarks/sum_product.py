"""Times likelihoods, posteriors and Gaussian emissions: from Python, warm, emissions included.

Axes for --only: part, work (likelihood, posteriors, viterbi), states, features, input (long,
batch) and peer (hmmlearn, deeptime, dynamax, dynamax_float32).
"""

import itertools
import os
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn import hmm

from benchmarks import sum_product_peers as peers
from benchmarks.harness import (
    PROGRAM_DIRECTORY,
    VITGEN,
    Context,
    Measurement,
    UnavailableError,
    capture_output,
    get_data_path,
    measure_median_seconds,
)
from benchmarks.sum_product_peers import Call, Workload

PEERS: dict[str, Callable[[Workload, str], Call | None]] = {
    "hmmlearn": peers.create_hmmlearn_call,
    "deeptime": peers.create_deeptime_call,
    "dynamax": peers.create_dynamax_call,
    "dynamax_float32": lambda workload, work: peers.create_dynamax_call(workload, work, np.float32),
}
CHROMHMM_EXAMPLE = Path("/usr/share/doc/chromhmm/examples/SAMPLEDATA_HG18")


def create_workload(
    context: Context, state_count: int, input_kind: str, feature_count: int = 0
) -> Workload:
    """Create a dense model whose states last 2 to 50 steps, and sample observations from it.

    Emissions are categorical if `feature_count` is 0, and otherwise diagonal Gaussians.
    """
    rng = np.random.default_rng(context.generate_seed())
    step_count = min(10**6, 10**9 // state_count**2) // (2 if context.quick else 1)
    length = step_count if input_kind == "long" else int(rng.integers(30, 101))
    step_count -= step_count % length
    mean_duration = rng.uniform(2, 50)
    states = rng.integers(state_count, size=step_count)[
        np.cumsum(rng.random(step_count) < 1 / mean_duration)
    ]
    if feature_count:
        model = hmm.GaussianHMM(state_count, "diag", implementation="scaling")
        model.n_features = feature_count
        model.means_ = rng.normal(0, 2, (state_count, feature_count))
        model.covars_ = variances = rng.uniform(0.5, 2, (state_count, feature_count))
        observations: Any = rng.normal(model.means_[states], np.sqrt(variances)[states])
    else:
        symbol_count = int(rng.integers(2, 30))
        model = hmm.CategoricalHMM(state_count, n_features=symbol_count, implementation="scaling")
        model.emissionprob_ = rng.dirichlet(np.ones(symbol_count), state_count)
        thresholds = model.emissionprob_.cumsum(axis=1)[:, :-1]
        observations = (rng.random((step_count, 1)) > thresholds[states]).sum(axis=1)
    model.startprob_ = rng.dirichlet(np.ones(state_count))
    jumps = rng.dirichlet(np.ones(state_count), state_count)
    model.transmat_ = jumps / mean_duration + np.eye(state_count) * (1 - 1 / mean_duration)
    return Workload(model, observations.reshape(-1, length, max(feature_count, 1)))


@contextmanager
def pin_to_one_cpu() -> Iterator[None]:
    """Confine every thread to one CPU, because XLA and BLAS have thread pools of their own."""

    def set_affinity(cpus: set[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), cpus)

    original_cpus = os.sched_getaffinity(0)
    set_affinity({max(original_cpus)})
    try:
        yield
    finally:
        set_affinity(original_cpus)


def measure_vitgen_seconds(call: Call) -> float:
    """Time `call` after a warm-up, during which the auto engine may compile its kernels."""
    measure_median_seconds(call, duration=0.6)
    return measure_median_seconds(call)


def check_results_match(work: str, actual: Any, expected: Any, tolerance: float) -> None:
    actual, expected = np.ravel(actual), np.ravel(expected)
    if work == "viterbi":
        error = np.mean(actual != expected) / 100
    else:
        error = np.abs(actual - expected).max() / max(1, np.abs(expected).max())
    if not error <= tolerance:
        raise AssertionError(f"vitgen's {work} differs from the peer's by {error}")


def measure_peer_step_seconds(context: Context, workload: Workload, work: str) -> dict[str, float]:
    """Return each peer's seconds per step. A peer gets a prefix, on which its result is checked."""
    prefix = workload.take_prefix(workload.step_count // 10)
    actual = peers.create_vitgen_call(prefix, work)()
    step_seconds = {}
    for name in context.select_values("peer", list(PEERS)):
        call = PEERS[name](prefix, work)
        if call is not None:
            check_results_match(work, actual, call(), 1e-2 if name.endswith("32") else 1e-6)
            step_seconds[name] = measure_median_seconds(call) / prefix.step_count
    return step_seconds


def compare_with_peers(
    context: Context, workload: Workload, work: str, title: str, hmmlearn_target: float
) -> Iterator[Measurement]:
    with pin_to_one_cpu():
        seconds = measure_vitgen_seconds(peers.create_vitgen_call(workload, work))
        peer_seconds = measure_peer_step_seconds(context, workload, work)
    seconds /= workload.step_count
    times = {"vitgen": seconds, **peer_seconds}
    detail = "ns a step: " + ", ".join(f"{name} {s * 1e9:.4g}" for name, s in times.items())
    if "hmmlearn" in peer_seconds:
        ratio = peer_seconds["hmmlearn"] / seconds
        yield Measurement(title, ratio, "x hmmlearn", hmmlearn_target, detail=detail)
    if float64_peers := [name for name in ("deeptime", "dynamax") if name in peer_seconds]:
        fastest = min(float64_peers, key=peer_seconds.__getitem__)
        target = 3 if workload.model.n_components <= 32 else 1.5
        yield Measurement(title, times[fastest] / seconds, f"x {fastest}", target, detail=detail)


def list_cases(context: Context, **axes: list[Any]) -> Iterator[tuple[Any, ...]]:
    return itertools.product(*(context.select_values(axis, axes[axis]) for axis in axes))


def measure_categorical(context: Context) -> Iterator[Measurement]:
    state_counts = [2, 8, 32, 128] if context.quick else [2, 4, 8, 16, 32, 64, 128]
    for work, state_count, input_kind in list_cases(
        context, work=["likelihood", "posteriors"], states=state_counts, input=["long", "batch"]
    ):
        workload = create_workload(context, state_count, input_kind)
        title = f"{work}, categorical, {state_count} states, {input_kind}"
        yield from compare_with_peers(
            context, workload, work, title, 20 if work == "likelihood" else 8
        )


def measure_gaussian(context: Context) -> Iterator[Measurement]:
    for work, state_count, feature_count, input_kind in list_cases(
        context,
        work=["likelihood", "viterbi"],
        states=[4, 16],
        features=[1, 13],
        input=["long", "batch"],
    ):
        workload = create_workload(context, state_count, input_kind, feature_count)
        title = f"{work}, Gaussian, {state_count} states, {feature_count} features, {input_kind}"
        yield from compare_with_peers(context, workload, work, title, 15)


def measure_fma_limit(context: Context) -> Iterator[Measurement]:
    for state_count in context.select_values("states", [32, 64, 128, 256]):
        workload = create_workload(context, state_count, "batch")
        seconds = measure_vitgen_seconds(peers.create_vitgen_call(workload, "likelihood"))
        limit = float(capture_output(PROGRAM_DIRECTORY / "fma_limit"))
        yield Measurement(
            f"likelihood, dense, {state_count} states, batch",
            100 * state_count**2 * workload.step_count / seconds / limit,
            "% of the FMA limit",
            70,
            detail=f"limit {limit / 1e9:.1f} G a second",
        )


def measure_thread_scaling(context: Context) -> Iterator[Measurement]:
    for work, state_count, input_kind in list_cases(
        context, work=["likelihood", "posteriors"], states=[8, 32], input=["long", "batch"]
    ):
        workload = create_workload(context, state_count, input_kind)
        calls = [peers.create_vitgen_call(workload, work, threads) for threads in (1, 2)]
        for call in calls:
            measure_vitgen_seconds(call)
        # Interleave the thread counts, because the machine's speed drifts.
        samples = [[measure_median_seconds(call, 0.05) for call in calls] for _ in range(3)]
        ratio = statistics.median(one_thread / two_threads for one_thread, two_threads in samples)
        title = f"Two threads: {work}, {state_count} states, {input_kind}"
        yield Measurement(title, ratio, "x one", 1.7)


def measure_chromhmm(context: Context) -> Iterator[Measurement]:
    """Time whole processes, which may use every CPU. vitgen runs once for each cell type."""
    if not shutil.which("ChromHMM") or not CHROMHMM_EXAMPLE.exists():
        raise UnavailableError("Debian's chromhmm and chromhmm-example are not installed")
    model, output = get_data_path("chromhmm/model_10.txt"), context.directory
    inputs = {path.name.split("_")[0]: path for path in CHROMHMM_EXAMPLE.iterdir()}

    def run_vitgen() -> None:
        for cell, path in inputs.items():
            options = ["--algorithm", "posterior", "--report", "bed", "-o", output / f"{cell}.bed"]
            capture_output(VITGEN, "decode", model, path, *options)

    def run_chromhmm() -> None:
        capture_output("ChromHMM", "MakeSegmentation", model, CHROMHMM_EXAMPLE, output)

    seconds = measure_median_seconds(run_vitgen, duration=2)
    peer_seconds = measure_median_seconds(run_chromhmm, duration=0 if context.quick else 10)
    for cell in inputs:
        if (output / f"{cell}.bed").read_bytes() != (
            output / f"{cell}_10_segments.bed"
        ).read_bytes():
            raise AssertionError(f"the segments of {cell} differ from ChromHMM's")
    detail = f"{seconds:.3g} s against {peer_seconds:.3g}"
    yield Measurement("MakeSegmentation", peer_seconds / seconds, "x ChromHMM", 25, detail=detail)


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(
        categorical=measure_categorical,
        gaussian=measure_gaussian,
        limit=measure_fma_limit,
        threads=measure_thread_scaling,
        chromhmm=measure_chromhmm,
    )
