"""Decoding of arrays in GPU memory, which PyTorch, JAX and CuPy share through DLPack."""

from __future__ import annotations

import importlib
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vitgen import _core

#: DLPack's device types for CUDA device memory and managed memory.
_CUDA_DEVICE_TYPES = (2, 13)
#: DLPack's number for the default stream. The producer orders its current stream before it.
_DEFAULT_STREAM = 1

#: An array of PyTorch, JAX or CuPy.
DeviceArray = Any
Output = Literal["score", "path", "likelihood", "posteriors"]


def is_device_array(value: Any) -> bool:
    """Return whether `value` is a DLPack array in CUDA memory."""
    try:
        return value.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES
    except (AttributeError, BufferError, TypeError):  # not an array that DLPack can describe
        return False


def _create_array(prototype: Any, function_name: str, *arguments: Any, **keywords: Any) -> Any:
    """Call an array constructor of `prototype`'s library, for `prototype`'s device."""
    function = getattr(_get_library(prototype), function_name)
    if not hasattr(prototype.device, "__enter__"):
        return function(*arguments, device=prototype.device, **keywords)
    with prototype.device:  # CuPy's constructors have no device parameter
        return function(*arguments, **keywords)


def _get_library(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    base_class = type(array).__mro__[-2]
    return importlib.import_module(base_class.__module__.partition(".")[0])


def _select_states(posteriors: Any) -> Any:
    """Return each step's most probable state, or -1 where all posteriors are 0."""
    library = _get_library(posteriors)
    states = library.where(posteriors.any(-1), posteriors.argmax(-1), -1)
    return _create_array(posteriors, "asarray", states, dtype=library.int32)


def _convert_lengths(lengths: Any, step_shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Validate `lengths` for a padded (B, T) or a concatenated (T,) batch."""
    if lengths is None:
        if len(step_shape) == 1:
            raise _core.Error("a device array of concatenated sequences needs lengths")
        return np.full(step_shape[0], step_shape[1], dtype=np.int64)
    values = np.asarray(lengths.tolist() if is_device_array(lengths) else lengths)
    if values.ndim != 1 or (values.size and (values.dtype.kind not in "iu" or values.min() < 0)):
        raise _core.Error("lengths must be a one-dimensional array of non-negative integers")
    if values.size and values.max() > step_shape[-1]:
        raise _core.Error(f"lengths contains {values.max()}, but there are {step_shape[-1]} steps")
    if len(step_shape) == 1 and values.sum() != step_shape[0]:
        raise _core.Error(f"lengths sum to {values.sum()}, but there are {step_shape[0]} steps")
    if len(step_shape) == 2 and len(values) != step_shape[0]:
        raise _core.Error(f"lengths has {len(values)} elements for {step_shape[0]} sequences")
    return values.astype(np.int64)


class DeviceCalls:
    """The calls of a CUDA decoder for device arrays. Results are arrays of the caller's library."""

    def __init__(
        self, native: _core.Decoder, state_count: int, *, reads_symbols: bool, has_scorer: bool
    ) -> None:
        self._native = native
        self._state_count = state_count
        self._reads_symbols = reads_symbols
        self._has_scorer = has_scorer

    def run_sequence(self, output: Output, sequence: Any) -> tuple[float, Any]:
        """Return the log-probability of one sequence, and its path or posteriors if requested."""
        step_shape = self._get_step_shape(sequence, "sequence", (1,))
        log_probs, result = self._run_native(output, sequence, step_shape, np.array(step_shape))
        return float(log_probs[0]), result

    def run_batch(self, output: Output, sequences: Any, lengths: Any) -> tuple[Any, Any]:
        """Like `run_sequence` for a batch. The result is padded or concatenated like the input."""
        step_shape = self._get_step_shape(sequences, "sequences", (1, 2))
        step_counts = _convert_lengths(lengths, step_shape)
        log_probs, result = self._run_native(output, sequences, step_shape, step_counts)
        return _create_array(sequences, "asarray", log_probs), result

    def decode_sequence(self, sequence: Any, uses_posteriors: bool) -> tuple[float, Any]:
        """Return the log-probability and the Viterbi path or the most probable states."""
        log_prob, result = self.run_sequence("posteriors" if uses_posteriors else "path", sequence)
        return log_prob, _select_states(result) if uses_posteriors else result

    def decode_batch(self, sequences: Any, lengths: Any, uses_posteriors: bool) -> tuple[Any, Any]:
        """Like `decode_sequence` for a batch."""
        output: Output = "posteriors" if uses_posteriors else "path"
        log_probs, result = self.run_batch(output, sequences, lengths)
        return log_probs, _select_states(result) if uses_posteriors else result

    def _get_step_shape(
        self, array: Any, name: str, step_axis_counts: tuple[int, ...]
    ) -> tuple[int, ...]:
        if self._has_scorer:
            raise _core.Error(f"this model computes its scores on the host; copy {name} there")
        if self._reads_symbols and not self._native.reads_integers_as_indices:
            raise _core.Error(
                f"{name} is a device array, whose integers must be symbol indices; "
                'compile the model with integers="index"'
            )
        column_axis_count = 0 if self._reads_symbols else 1
        dimension_counts = [count + column_axis_count for count in step_axis_counts]
        shape = tuple(array.shape)
        if len(shape) not in dimension_counts:
            expected = " or ".join(map(str, dimension_counts))
            raise _core.Error(f"{name} has shape {shape}, but must have {expected} dimensions")
        return shape[: len(shape) - column_axis_count]

    def _run_native(
        self, output: Output, array: Any, step_shape: tuple[int, ...], lengths: NDArray[np.int64]
    ) -> tuple[NDArray[np.float64], Any]:
        result = None
        if output in ("path", "posteriors"):
            result = self._allocate_result(output, array, step_shape, lengths)
        if hasattr(array, "detach"):  # PyTorch does not export a tensor that requires gradients
            array = array.detach()
        log_probs = self._native.run_on_device(
            array.__dlpack__(stream=_DEFAULT_STREAM),
            lengths,
            len(step_shape) == 2,
            output in ("likelihood", "posteriors"),
            None if result is None else result.__dlpack__(stream=_DEFAULT_STREAM),
        )
        return log_probs, result

    def _allocate_result(
        self, output: Output, array: Any, step_shape: tuple[int, ...], lengths: NDArray[np.int64]
    ) -> Any:
        shape, padding, dtype = (
            (step_shape, -1, _get_library(array).int32)
            if output == "path"
            else ((*step_shape, self._state_count), 0, float)
        )
        if lengths.sum() == np.prod(step_shape):
            return _create_array(array, "empty", shape, dtype=dtype)
        return _create_array(array, "full", shape, padding, dtype=dtype)
