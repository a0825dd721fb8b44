"""Times the Python package against hmmlearn: with paths, on one thread, warm unless stated."""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import vitgen
from hmmlearn import _hmmc, hmm
from numpy.typing import NDArray

from benchmarks.harness import (
    Context,
    Measurement,
    capture_output,
    get_data_path,
    measure_median_seconds,
)
from benchmarks.workloads import Model

TAGGER_TARGETS = {"pos_upos17": 20, "pos_xpos49": 50, "jieba_pos256": 200}
STATE_COUNTS = [2, 4, 8, 16, 32, 64, 128, 256]
FIRST_JOB_SETUP = """
import numpy as np
start, transitions = np.array([0.5, 0.5]), np.array([[0.9, 0.1], [0.2, 0.8]])
emissions = np.eye(2) / 2 + 0.25
symbols = np.arange(1000).reshape(-1, 1) % 2
"""
VITGEN_FIRST_JOB = """import vitgen
vitgen.compile(start=start, transitions=transitions, emissions=emissions).decode(symbols)"""
HMMLEARN_FIRST_JOB = """from hmmlearn import hmm
model = hmm.CategoricalHMM(2)
model.startprob_, model.transmat_, model.emissionprob_ = start, transitions, emissions
model.decode(symbols)"""


def read_tables(path: Path) -> dict[str, NDArray[np.float64]]:
    model = Model(path)
    keys = ["start", "transitions", *(["emissions"] if "emissions" in model.json else [])]
    return {key: model.get_table(key) for key in keys}


def measure_warm_seconds(function: Callable[[], object]) -> float:
    """Time `function` after a warm-up, during which the auto engine may compile its kernel."""
    measure_median_seconds(function, duration=0.4)
    return measure_median_seconds(function)


def check_scores_match(actual: float, expected: float) -> None:
    if not abs(actual - expected) <= 2e-6 * abs(expected) + 1e-3:
        raise AssertionError(f"vitgen's score {actual} differs from the peer's score {expected}")


def format_step_times(vitgen_seconds: float, peer_seconds: float, step_count: int) -> str:
    scale = 1e9 / step_count
    return f"{vitgen_seconds * scale:.3g} ns a symbol against {peer_seconds * scale:,.0f}"


def measure_tagger(name: str) -> Iterator[Measurement]:
    path = get_data_path(f"real/{name}.json.gz")
    with warnings.catch_warnings(action="ignore"):
        decoder = vitgen.compile(path, threads=1)
    lines = get_data_path(f"real/{name}.txt").read_text().splitlines()
    sentences = [decoder.encode(line) for line in lines]
    concatenated, lengths = (
        np.concatenate(sentences),
        np.array([len(sentence) for sentence in sentences]),
    )
    tables = read_tables(path)
    with np.errstate(divide="ignore"):
        scores = [np.ascontiguousarray(np.log(tables["emissions"][:, w].T)) for w in sentences]

    def decode_with_hmmlearn() -> list[float]:
        return [_hmmc.viterbi(tables["start"], tables["transitions"], s)[0] for s in scores]

    for actual, expected in zip(
        decoder.decode_batch(sentences)[0], decode_with_hmmlearn(), strict=True
    ):
        if actual != expected:
            check_scores_match(actual, expected)
    peer_seconds = measure_median_seconds(decode_with_hmmlearn)
    for input_format, function in {
        "one array with lengths": lambda: decoder.decode_batch(concatenated, lengths),
        "a list of arrays": lambda: decoder.decode_batch(sentences),
    }.items():
        vitgen_seconds = measure_warm_seconds(function)
        detail = format_step_times(vitgen_seconds, peer_seconds, len(concatenated))
        yield Measurement(
            f"{name}, {input_format}: hmmlearn's core",
            peer_seconds / vitgen_seconds,
            "x",
            TAGGER_TARGETS[name],
            detail=detail,
        )


def create_random_model(rng: np.random.Generator, state_count: int, symbol_count: int) -> Any:
    model = hmm.CategoricalHMM(state_count, n_features=symbol_count)
    model.startprob_ = rng.dirichlet(np.ones(state_count))
    model.transmat_ = rng.dirichlet(np.ones(state_count), state_count)
    model.emissionprob_ = rng.dirichlet(np.ones(symbol_count), state_count)
    return model


def measure_categorical(rng: np.random.Generator, state_count: int, is_short: bool) -> Measurement:
    symbol_count = int(rng.integers(2, 30))
    model = create_random_model(rng, state_count, symbol_count)
    decoder = vitgen.compile(model, threads=1)
    step_count = min(10**6, 6 * 10**8 // state_count**2)
    lengths = (
        rng.integers(10, 91, size=step_count // (250 if state_count < 32 else 50))
        if is_short
        else np.array([step_count])
    )
    sequence = rng.integers(symbol_count, size=(lengths.sum(), 1))
    check_scores_match(
        decoder.score_batch(sequence, lengths).sum(), model.decode(sequence, lengths)[0]
    )
    peer_seconds = measure_median_seconds(lambda: model.decode(sequence, lengths))
    vitgen_seconds = measure_warm_seconds(lambda: decoder.decode_batch(sequence, lengths))
    shape = f"{len(lengths):,} of 10 to 90" if is_short else f"one of {step_count:,}"
    detail = (
        f"{symbol_count} symbols; {format_step_times(vitgen_seconds, peer_seconds, len(sequence))}"
    )
    return Measurement(
        f"{state_count} states, {shape}: CategoricalHMM.decode",
        peer_seconds / vitgen_seconds,
        "x",
        20,
        detail=detail,
    )


def measure_call_overhead(rng: np.random.Generator) -> Measurement:
    model = create_random_model(rng, 4, 6)
    decoder, sequence = vitgen.compile(model, threads=1), rng.integers(6, size=(10, 1))
    peer_seconds = measure_median_seconds(lambda: model.decode(sequence))
    vitgen_seconds = measure_warm_seconds(lambda: decoder.decode(sequence))
    detail = f"{vitgen_seconds * 1e6:.2g} us against {peer_seconds * 1e6:.0f}"
    return Measurement(
        "One call on 10 symbols: CategoricalHMM.decode",
        peer_seconds / vitgen_seconds,
        "x",
        25,
        detail=detail,
    )


def measure_first_job(context: Context) -> Measurement:
    def measure_min_seconds(job: str) -> float:
        samples = []
        for _ in range(3):
            os.environ["VITGEN_CACHE"] = str(context.create_temporary_path("-cache"))
            start = time.perf_counter()
            capture_output(sys.executable, "-c", FIRST_JOB_SETUP + job)
            samples.append(time.perf_counter() - start)
        return min(samples)

    vitgen_seconds, peer_seconds = (
        measure_min_seconds(VITGEN_FIRST_JOB),
        measure_min_seconds(HMMLEARN_FIRST_JOB),
    )
    detail = f"{vitgen_seconds:.2g} s against {peer_seconds:.2g}, as whole processes"
    return Measurement(
        "Import, compile and decode, empty cache: hmmlearn",
        peer_seconds / vitgen_seconds,
        "x",
        1,
        detail=detail,
    )


def measure_pyin(context: Context) -> Iterator[Measurement]:
    tables = read_tables(get_data_path("real/pyin.json.gz"))
    prob = np.ascontiguousarray(np.exp(np.load(get_data_path("real/pyin.npy"))).T)
    np.savez(
        arrays := context.create_temporary_path(".npz"),
        prob=prob,
        start=tables["start"],
        transition=tables["transitions"],
    )
    script = Path(__file__).with_name("pyin_peers.py")
    peers = json.loads(
        capture_output(os.environ.get("VITGEN_PEER_PYTHON", sys.executable), "-I", script, arrays)
    )

    def decode_pyin() -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        return vitgen.viterbi(
            prob, tables["transitions"], tables["start"], return_logp=True, threads=1
        )

    vitgen_seconds = measure_warm_seconds(decode_pyin)
    for name, (seconds, log_prob) in peers.items():
        check_scores_match(decode_pyin()[1][0], log_prob)
        target = 20 if name.startswith("librosa") else 5
        detail = f"{vitgen_seconds * 1e3:.2g} ms against {seconds * 1e3:.0f}"
        yield Measurement(
            f"pyin, vitgen.viterbi: {name}", seconds / vitgen_seconds, "x", target, detail=detail
        )


def run_suite(context: Context) -> Iterator[Measurement]:
    rng = np.random.default_rng(context.generate_seed())
    cases = context.select_values(
        "case", ["long", "short", "call", "first", *TAGGER_TARGETS, "pyin"]
    )
    for case in cases:
        if case in ("long", "short"):
            for state_count in context.select_values(
                "states", STATE_COUNTS[::3] if context.quick else STATE_COUNTS
            ):
                yield measure_categorical(rng, state_count, is_short=case == "short")
        elif case in TAGGER_TARGETS:
            yield from measure_tagger(case)
        elif case == "pyin":
            yield from measure_pyin(context)
        else:
            yield measure_call_overhead(rng) if case == "call" else measure_first_job(context)
