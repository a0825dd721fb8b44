"""Times Viterbi with paths, and posteriors, on batches in GPU memory through the Python package.

The peers are jitted JAX on the same GPU and vitgen's CPU engine on all cores. Every GPU result is
first compared with the CPU engine's.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import numpy as np
import vitgen

STATE_COUNTS = (8, 32, 64, 128, 256)
SYMBOL_COUNT = 20
SEQUENCE_COUNT = 1024
STEP_COUNT = 1000
CHECKED_SEQUENCE_COUNT = 4


def decode_with_jax(start: Any, transitions: Any, scores: Any) -> Any:
    log_transitions = jnp.log(transitions)

    def advance_row(row: Any, step_scores: Any) -> Any:
        candidates = row[:, None] + log_transitions
        return candidates.max(0) + step_scores, candidates.argmax(0).astype(jnp.int32)

    row, pointers = jax.lax.scan(advance_row, jnp.log(start) + scores[0], scores[1:])
    final_state = row.argmax().astype(jnp.int32)
    _, path = jax.lax.scan(lambda j, step: (step[j], step[j]), final_state, pointers, reverse=True)
    return row.max(), jnp.append(path, final_state)


def compute_posteriors_with_jax(start: Any, transitions: Any, scores: Any) -> Any:
    emissions = jnp.exp(scores - scores.max(1, keepdims=True))

    def advance_alpha(predicted: Any, emission: Any) -> Any:
        alpha = predicted * emission
        alpha /= alpha.sum()
        return alpha @ transitions, alpha

    def advance_beta(beta: Any, emission: Any) -> Any:
        previous = transitions @ (beta * emission)
        return previous / previous.sum(), beta

    _, alphas = jax.lax.scan(advance_alpha, start, emissions)
    _, betas = jax.lax.scan(advance_beta, jnp.ones_like(start), emissions, reverse=True)
    products = alphas * betas
    return products / products.sum(1, keepdims=True)


def measure_milliseconds(run_job: Callable[[], Any], trial_count: int) -> float:
    """Return the minimum time of `run_job`. An untimed first run compiles it."""
    seconds = []
    for _ in range(trial_count + 1):
        start = time.perf_counter()
        jax.block_until_ready(run_job())
        seconds.append(time.perf_counter() - start)
    return 1e3 * min(seconds[1:])


def check_results(gpu: Any, cpu: Any, device_batch: Any, batch: Any) -> None:
    log_probs, paths = gpu.decode_batch(device_batch)
    posteriors = gpu.compute_posteriors_batch(device_batch)
    for index in range(CHECKED_SEQUENCE_COUNT):
        log_prob, path = cpu.decode(batch[index])
        np.testing.assert_allclose(log_probs[index], log_prob, rtol=4e-6)
        np.testing.assert_array_equal(paths[index], path)
        expected = cpu.compute_posteriors(batch[index])
        np.testing.assert_allclose(posteriors[index], expected, rtol=0, atol=1e-8)


def time_model(state_count: int, reads_symbols: bool) -> None:
    random = np.random.default_rng(state_count)
    start = random.dirichlet(np.ones(state_count))
    transitions = random.dirichlet(np.ones(state_count), state_count)
    emissions = random.dirichlet(np.ones(SYMBOL_COUNT), state_count)
    model: dict[str, Any] = {"start": start, "transitions": transitions}
    shape = (SEQUENCE_COUNT, STEP_COUNT)
    if reads_symbols:
        model["emissions"] = emissions
        batch: Any = random.integers(SYMBOL_COUNT, size=shape, dtype=np.int32)
    else:
        batch = -3 * random.random((*shape, state_count), dtype=np.float32)
    device_batch = jnp.asarray(batch)
    gpu, cpu = vitgen.compile(**model, engine="cuda"), vitgen.compile(**model)
    check_results(gpu, cpu, device_batch, batch)

    def measure_jax(function: Any, dtype: Any) -> float:
        def run_sequence(observations: Any) -> Any:
            table = jnp.log(emissions.T).astype(dtype)
            scores = table[observations] if reads_symbols else observations.astype(dtype)
            return function(jnp.asarray(start, dtype), jnp.asarray(transitions, dtype), scores)

        return measure_milliseconds(partial(jax.jit(jax.vmap(run_sequence)), device_batch), 3)

    for job, method, function in (
        ("Viterbi", "decode_batch", decode_with_jax),
        ("Posteriors", "compute_posteriors_batch", compute_posteriors_with_jax),
    ):
        ours = measure_milliseconds(partial(getattr(gpu, method), device_batch), 5)
        peers = (
            measure_jax(function, jnp.float32),
            measure_jax(function, jnp.float64),
            measure_milliseconds(partial(getattr(cpu, method), batch), 1),
        )
        cells = [job, str(state_count), "symbols" if reads_symbols else "scores", f"{ours:.2f}"]
        cells += [f"{peer:.1f} ({peer / ours:.1f}x)" for peer in peers]
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    print(f"\n{SEQUENCE_COUNT} sequences of {STEP_COUNT} steps, in ms\n")
    print("| Job | States | Input | vitgen | JAX, float32 | JAX, float64 | vitgen on the CPU |")
    print("|---|---|---|---|---|---|---|")
    for reads_symbols in (False, True):
        for state_count in STATE_COUNTS:
            time_model(state_count, reads_symbols)


if __name__ == "__main__":
    main()
