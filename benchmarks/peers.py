"""Times other decoders, in seconds per step, on one thread and on a prefix of the input."""

import sys

import numpy as np
from hmmlearn import _hmmc, hmm
from numpy.typing import NDArray

from benchmarks.harness import (
    VITGEN,
    Context,
    measure_median_seconds,
    measure_process_usage,
    run_vitgen_bench,
)
from benchmarks.workloads import Model, Symbols, take_prefix, write_sequences

# hmmlearn stores a dense transition matrix regardless of the model's sparsity.
HMMLEARN_MAX_STATE_COUNT = 2048


def get_matrices(model: Model) -> tuple[NDArray[np.float64], ...]:
    """Return the start, transition and emission probabilities."""
    return tuple(map(model.get_table, ("start", "transitions", "emissions")))


def limit_sequences(sequences: list[Symbols], operations_per_step: float) -> list[Symbols]:
    return take_prefix(sequences, int(np.clip(3e7 / operations_per_step, 50, 200_000)))


def measure_hmmlearn_core(model: Model, sequences: list[Symbols]) -> float:
    """Time only the compiled recurrence; the emission lookup is excluded."""
    start, transitions, emissions = get_matrices(model)
    prefix = limit_sequences(sequences, model.state_count**2)
    with np.errstate(divide="ignore"):
        log_emissions = np.log(emissions).T
    frames = [np.ascontiguousarray(log_emissions[symbols]) for symbols in prefix]
    seconds = measure_median_seconds(
        lambda: [_hmmc.viterbi(start, transitions, f) for f in frames], 0.05
    )
    return seconds / sum(map(len, prefix))


def measure_hmmlearn_decode(model: Model, symbols: Symbols) -> float:
    """Time CategoricalHMM.decode on symbols in memory."""
    peer = hmm.CategoricalHMM(n_components=model.state_count)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = get_matrices(model)
    column = symbols[:500_000].astype(np.int64).reshape(-1, 1)
    return measure_median_seconds(lambda: peer.decode(column)) / len(column)


def measure_graphblas(
    context: Context, model: Model, sequences: list[Symbols], report: str
) -> float:
    """Time GraphBLAS, excluding setup: level 1 if it fits, in the faster of float32 and float64."""
    prefix = write_sequences(
        context, model, limit_sequences(sequences, 3000 + 3 * model.edge_count)
    )
    arguments = [model.path, "--input", prefix.path, "--report", report, "--seconds", 0.02]
    case = run_vitgen_bench(*arguments, engines="graphblas")["cases"][0]
    return float(case["engines"]["graphblas"]["run"] / prefix.step_count)


def measure_fastest_peer(
    context: Context, model: Model, sequences: list[Symbols], report: str
) -> tuple[float, str]:
    """Return the fastest peer's seconds per step, and its name."""
    peers = [(measure_graphblas(context, model, sequences, report), "GraphBLAS")]
    if model.state_count <= HMMLEARN_MAX_STATE_COUNT:
        peers.append((measure_hmmlearn_core(model, sequences), "hmmlearn"))
    return min(peers)


def measure_startup(context: Context, model: Model, peer: str) -> float:
    """Return the seconds that a process takes to load `peer` and the model, without decoding."""
    if peer == "hmmlearn":
        script = "import hmmlearn.hmm, json, sys; json.load(open(sys.argv[1]))"
        return measure_process_usage(sys.executable, "-c", script, model.path, run_count=1).seconds
    empty_input = write_sequences(context, model, [])
    command = [
        VITGEN,
        "decode",
        model.path,
        empty_input.path,
        "--engine",
        "graphblas",
        "--threads",
        1,
    ]
    return measure_process_usage(*command, run_count=1).seconds
