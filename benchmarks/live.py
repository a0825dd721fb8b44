"""Checks the planner's selection of the live kernel on models with large alphabets.

Symbols are sampled uniformly rather than from the model, so the kernel can prune fewer states.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import psutil
import vitgen
from scipy import sparse

from benchmarks.harness import Context, Measurement, measure_median_seconds

SYMBOL_COUNT = 2000
SEQUENCE_LENGTH = 25


def create_tables(
    rng: np.random.Generator,
    state_count: int,
    symbol_count: int,
    emitter_count: int,
    transition_kind: str,
) -> dict[str, Any]:
    """Create tables in which `emitter_count` states can emit each symbol.

    `transition_kind` is "flat", "peaked" or "sticky" (dominant self-loops).
    """
    transitions = (
        rng.dirichlet(np.full(state_count, 0.2 if transition_kind == "peaked" else 2), state_count)
        + 1e-9
    )
    if transition_kind == "sticky":
        transitions = 0.01 * transitions + 0.99 * np.eye(state_count)
    rows = np.concatenate(
        [rng.choice(state_count, emitter_count, replace=False) for _ in range(symbol_count)]
    )
    columns = np.repeat(np.arange(symbol_count), emitter_count)
    emissions = sparse.csr_array((rng.lognormal(0, 2, len(rows)), (rows, columns)))
    emissions /= emissions.sum(axis=1)[:, np.newaxis]
    return {"start": transitions.mean(axis=0), "transitions": transitions, "emissions": emissions}


def measure_kernel_selection(context: Context) -> Iterator[Measurement]:
    rng = np.random.default_rng(context.generate_seed())
    for state_count, percent, transition_kind in itertools.product(
        context.select_values("states", [24, 200] if context.quick else [12, 24, 60, 200]),
        context.select_values("percent", [10, 40, 100]),
        context.select_values("moves", ["flat", "peaked", "sticky"]),
    ):
        tables = create_tables(
            rng, state_count, SYMBOL_COUNT, state_count * percent // 100, transition_kind
        )
        batch = rng.integers(SYMBOL_COUNT, size=(max(256, 40_000 // state_count), SEQUENCE_LENGTH))
        concatenated, lengths = batch.ravel(), np.full(len(batch), SEQUENCE_LENGTH)
        decoders = {
            kernel: vitgen.compile(**tables, kernel=kernel, engine="generated", threads=1)
            for kernel in ("auto", "live", "lanes", "rows")
        }
        seconds = dict.fromkeys(decoders, np.inf)
        for kernel in [*decoders] * 3:
            sample = measure_median_seconds(
                partial(decoders[kernel].decode_batch, concatenated, lengths), 0.01
            )
            seconds[kernel] = min(seconds[kernel], sample)
        baseline_seconds = min(seconds["lanes"], seconds["rows"])
        yield Measurement(
            f"{state_count} states, {percent}% emit a symbol, {transition_kind} transitions",
            seconds["auto"] / baseline_seconds,
            "x the time without the live kernel",
            at_most=1.1,
            detail=f"live takes {seconds['live'] / baseline_seconds:.2f}x",
        )


def measure_memory(context: Context) -> Iterator[Measurement]:
    rng = np.random.default_rng(context.generate_seed())
    tables = create_tables(rng, 1000, 100_000, 10, "flat")
    initial_rss = psutil.Process().memory_info().rss
    decoder = vitgen.compile(**tables)
    decoder.decode(rng.integers(100_000, size=1000))
    growth = (psutil.Process().memory_info().rss - initial_rss) / 2**20
    work = "A decoder of 1,000 dense states and 100,000 symbols, ten states a symbol"
    yield Measurement(work, growth, " MB", at_most=100)


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(memory=measure_memory, choice=measure_kernel_selection)
