"""A replacement for `librosa.sequence.viterbi`.

librosa adds epsilon, the smallest normal number of `prob`'s type, to every probability before it
takes logarithms. A probability of 0 is therefore possible, with a cost of about 708 in float64.
"""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vitgen import _core
from vitgen._arrays import convert_to_array, convert_to_reals, flatten_vector, is_real_number
from vitgen._core import Error
from vitgen._decoder import Decoder
from vitgen._inputs import fill_masked_steps
from vitgen._labels import convert_labels, is_pandas, select_by_name
from vitgen._options import EngineOptions, check_option_names
from vitgen._paths import Path
from vitgen._tables import create_model

#: The number of states transposed at a time. A block of a few hundred steps fits in the cache.
_BLOCK_STATE_COUNT = 128


@dataclass(unsafe_hash=True)
class _ArrayKey:
    """A cache key that compares arrays by content. `pop_array` releases the array's memory."""

    digest: tuple[object, ...]
    _arrays: list[NDArray[Any]] = field(compare=False)

    @classmethod
    def from_array(cls, array: NDArray[Any]) -> _ArrayKey:
        row_major = array.T if array.flags.f_contiguous else array
        layout = (array.shape, array.dtype.str, array.flags.f_contiguous)
        return cls((*layout, _core.compute_fingerprint(row_major)), [array])

    def pop_array(self) -> NDArray[Any]:
        return self._arrays.pop()


@lru_cache(maxsize=16)
def _create_decoder(
    transition_key: _ArrayKey, start_key: _ArrayKey, epsilon: float, min_prob: float, **options: Any
) -> Decoder:
    transition, start = transition_key.pop_array(), start_key.pop_array()
    _check_probabilities("transition", transition)
    _check_probabilities("p_init", start)
    weights = np.where(transition < min_prob, 0, transition.astype(np.float64) + epsilon)
    model, messages = create_model(
        {"start": start.astype(np.float64) + epsilon, "transitions": weights}
    )
    # After edges below min_prob are removed, rows are not expected to sum to 1.
    for message in messages if min_prob == 0 else []:
        warnings.warn(message, stacklevel=3)
    return Decoder(model, options)


def _compute_scores(prob: NDArray[Any], epsilon: float) -> NDArray[np.float64]:
    """Returns log(prob[channel, state, step] + epsilon) as [channel, step, state]."""
    channel_count, state_count, step_count = prob.shape
    scores = np.empty((channel_count, step_count, state_count))
    for first_state in range(0, state_count, _BLOCK_STATE_COUNT):
        states = slice(first_state, first_state + _BLOCK_STATE_COUNT)
        scores[:, :, states] = prob[:, states].swapaxes(1, 2)
    scores += epsilon
    with np.errstate(invalid="ignore", divide="ignore"):
        np.log(scores, out=scores)
    return scores


def _check_probabilities(argument: str, values: NDArray[Any]) -> None:
    if len(invalid := np.argwhere(~(np.isfinite(values) & (values >= 0)))):
        value, index = values[tuple(invalid[0])], ", ".join(map(str, invalid[0]))
        problem = "negative; pass probabilities, not their logarithms" if value < 0 else value
        raise Error(f"{argument}[{index}] is {problem}")


def _convert_arguments(prob: Any, transition: Any, p_init: Any) -> tuple[NDArray[Any], ...]:
    """Returns the three arrays. The index of `transition` orders every other labelled axis."""
    states = convert_labels("transition", transition.index) if is_pandas(transition) else None

    def reorder_axis(argument: str, table: Any, axis: int = 0) -> Any:
        if states is None or not is_pandas(table) or axis >= table.ndim:
            return table
        return table.take(select_by_name(argument, table.axes[axis], states, "states"), axis=axis)

    matrix = convert_to_reals("transition", reorder_axis("transition", transition, axis=1))
    likelihoods = convert_to_array("prob", reorder_axis("prob", prob))
    if likelihoods.ndim < 2 or matrix.shape != likelihoods.shape[-2:-1] * 2 or not matrix.size:
        raise Error(
            f"prob has shape {likelihoods.shape} and transition has shape {matrix.shape}; "
            "expected (..., states, steps) and (states, states)"
        )
    likelihoods = fill_masked_steps("prob", likelihoods, step_axis=-1, fill_value=1)
    start = np.full(len(matrix), 1 / len(matrix))
    if p_init is not None:
        start = flatten_vector(convert_to_reals("p_init", reorder_axis("p_init", p_init)))
    if start.shape != (len(matrix),):
        raise Error(f"p_init has shape {start.shape}; expected ({len(matrix)},)")
    return convert_to_reals("prob", likelihoods), matrix, start


@overload
def viterbi(
    prob: ArrayLike,
    transition: ArrayLike,
    p_init: ArrayLike | None = None,
    return_logp: Literal[False] = False,
    *,
    transition_min_prob: float | None = None,
    **options: Unpack[EngineOptions],
) -> Path: ...
@overload
def viterbi(
    prob: ArrayLike,
    transition: ArrayLike,
    p_init: ArrayLike | None = None,
    *,
    return_logp: Literal[True],
    transition_min_prob: float | None = None,
    **options: Unpack[EngineOptions],
) -> tuple[Path, NDArray[np.float64]]: ...
def viterbi(
    prob: ArrayLike,
    transition: ArrayLike,
    p_init: ArrayLike | None = None,
    return_logp: bool = False,
    *,
    transition_min_prob: float | None = None,
    **options: Unpack[EngineOptions],
) -> Path | tuple[Path, NDArray[np.float64]]:
    """Return the most likely states for `prob[..., state, step]`, as librosa's `viterbi` does.

    `p_init` is uniform by default. As in librosa, a probability of 0 is very unlikely but possible,
    and only transitions below `transition_min_prob` are impossible. The decoders of the last 16
    matrices are cached. `options` are the engine options of `compile`.
    """
    likelihoods, matrix, start = _convert_arguments(prob, transition, p_init)
    min_prob = 0 if transition_min_prob is None else transition_min_prob
    if not (is_real_number(min_prob) and min_prob >= 0):
        raise Error(f"transition_min_prob is {min_prob!r}; expected a number of at least 0")
    for name, value in check_option_names(options).items():
        if value.__hash__ is None:
            raise Error(f"{name} is {value!r}; expected a string or an integer")
    float_type = likelihoods.dtype if likelihoods.dtype.kind == "f" else np.float32
    epsilon = float(max(np.finfo(float_type).tiny, np.finfo(np.float64).tiny))
    keys = _ArrayKey.from_array(matrix), _ArrayKey.from_array(start)
    decoder = _create_decoder(*keys, epsilon, float(min_prob), **options)

    *leading_shape, state_count, step_count = likelihoods.shape
    channel_count = math.prod(leading_shape)
    channels = _compute_scores(likelihoods.reshape(channel_count, state_count, step_count), epsilon)
    try:
        log_probs, paths = decoder.decode_batch(channels)
    except Error:
        _check_probabilities("prob", likelihoods)
        raise
    if np.isneginf(log_probs).any():
        step = decoder._native.find_impossible_step(channels[np.argmin(log_probs)])
        raise Error(f"no path reaches step {step}; reduce transition_min_prob={min_prob}")
    states = paths.concatenated.reshape(*leading_shape, step_count)
    # For one channel, librosa returns an array of one log-probability.
    return (states, log_probs.reshape(leading_shape or 1)) if return_logp else states
