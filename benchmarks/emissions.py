"""Times Viterbi with emission distributions against hmmlearn, from Python, on one thread."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import vitgen
from hmmlearn import hmm

from benchmarks.harness import Context, Measurement, measure_median_seconds

SHORT_LENGTH = 50
GAUSSIAN_TARGET = 15


def create_peer_model(
    kind: str, state_count: int, feature_count: int, rng: np.random.Generator
) -> Any:
    shape = (state_count, feature_count)
    if kind == "poisson":
        model = hmm.PoissonHMM(state_count)
        model.lambdas_ = rng.uniform(1, 20, shape)
    elif kind == "mixture":
        model = hmm.GMMHMM(state_count, n_mix=4)
        model.weights_ = rng.dirichlet([4] * 4, state_count)
        model.means_ = rng.normal(0, 2, (state_count, 4, feature_count))
        model.covars_ = rng.uniform(0.5, 2, model.means_.shape)
    else:
        model = hmm.GaussianHMM(state_count, covariance_type=kind)
        model.means_ = rng.normal(0, 2, shape)
        factors = rng.normal(0, 0.3, (*shape, feature_count))
        matrices = factors @ factors.swapaxes(1, 2) + np.eye(feature_count)
        model.covars_ = matrices if kind == "full" else matrices.diagonal(axis1=1, axis2=2)
    model.startprob_ = rng.dirichlet([1] * state_count)
    model.transmat_ = 0.8 * np.eye(state_count) + 0.2 * rng.dirichlet(
        [1] * state_count, state_count
    )
    return model


def sample_features(model: Any, step_count: int, rng: np.random.Generator) -> Any:
    """Samples runs of ten steps from random states, much faster than `model.sample`."""
    states = rng.integers(model.n_components, size=step_count // 10).repeat(10)
    if hasattr(model, "lambdas_"):
        return rng.poisson(model.lambdas_[states])
    means = model.means_[states]
    return rng.normal(means[:, 0] if means.ndim == 3 else means)


def measure_case(
    context: Context, kind: str, state_count: int, feature_count: int
) -> Iterator[Measurement]:
    rng = np.random.default_rng(context.generate_seed())
    step_count = 20_000 if context.quick else 200_000
    model = create_peer_model(kind, state_count, feature_count, rng)
    features = sample_features(model, step_count, rng)
    decoder = vitgen.compile(model, threads=1)
    for layout, length in (("one sequence", step_count), ("batch", SHORT_LENGTH)):
        lengths = [length] * (step_count // length)

        def decode(lengths: list[int] = lengths) -> Any:
            return decoder.decode_batch(features, lengths)

        def decode_with_peer(lengths: list[int] = lengths) -> Any:
            return model.decode(features, lengths)

        np.testing.assert_allclose(decode()[0].sum(), decode_with_peer()[0], rtol=1e-10)
        # The first calls let the auto engine compile its kernels.
        measure_median_seconds(decode, duration=0.3)
        seconds = measure_median_seconds(decode)
        peer_seconds = measure_median_seconds(decode_with_peer)
        yield Measurement(
            f"{kind}, {state_count} states, {feature_count} features, {layout}",
            peer_seconds / seconds,
            "x hmmlearn",
            at_least=GAUSSIAN_TARGET if kind in ("diag", "full") else None,
            detail=f"{seconds / step_count * 1e9:.3g} ns a step against "
            f"{peer_seconds / step_count * 1e9:,.0f}",
        )


def run_suite(context: Context) -> Iterator[Measurement]:
    for kind in context.select_values("emission", ["diag", "full", "mixture", "poisson"]):
        for state_count in context.select_values("states", [4, 16]):
            for feature_count in context.select_values("features", [1, 13]):
                yield from measure_case(context, kind, state_count, feature_count)
