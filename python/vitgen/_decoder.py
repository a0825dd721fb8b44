"""A compiled model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vitgen import _core
from vitgen._arrays import SymbolIndices
from vitgen._device import DeviceArray, DeviceCalls, is_device_array
from vitgen._inputs import InputConverter, Scorer
from vitgen._paths import Path, Paths, Posteriors

#: Text, tokens, symbol indices, T x D features, or T x C natural log-likelihoods.
Observations = str | bytes | Sequence[Any] | ArrayLike
Batch = Iterable[Observations] | Mapping[Any, Observations] | Observations
Algorithm = Literal["viterbi", "posterior"]


class Decoder:
    """Decodes with one model. `vitgen.compile` creates it. It is thread-safe and picklable.

    With `engine="cuda"`, the methods other than `encode` and `costs` also take a PyTorch, JAX or
    CuPy array in GPU memory. They then return arrays of that library, in the form of the input.
    """

    def __init__(
        self,
        model: _core.Model,
        options: dict[str, Any],
        scorer: Scorer | None = None,
        algorithm: Algorithm = "viterbi",
    ) -> None:
        self._model = model
        self._options = options
        self._scorer = scorer
        self._algorithm = algorithm
        self._converter = self._create_converter()
        self._native = _core.Decoder(model, self._converter, options)
        self._uses_cuda = options.get("engine") == "cuda"
        # `decode` and `score` test this first, since a short sequence takes under a microsecond.
        self._is_cpu_viterbi = algorithm == "viterbi" and not self._uses_cuda

    @cached_property
    def _device(self) -> DeviceCalls:
        return DeviceCalls(
            self._native,
            len(self.states),
            reads_symbols=bool(self.alphabet),
            has_scorer=self._scorer is not None,
        )

    def _create_converter(self) -> InputConverter:
        if self._scorer is not None:
            return InputConverter("features", scorer=self._scorer)
        # Reading a cached_property here would materialize __dict__, which slows every call.
        if alphabet := self._model.alphabet:
            return InputConverter("symbols", alphabet)
        if self._model.feature_count:
            return InputConverter("features", self._model.features, self._model.feature_count)
        columns = self._model.score_column
        names = self._model.states if columns == list(range(len(columns))) else ()
        return InputConverter("scores", names, max(columns) + 1)

    def _uses_posteriors(self, algorithm: Algorithm | None) -> bool:
        if algorithm not in (None, "viterbi", "posterior"):
            raise _core.Error(f'algorithm must be "viterbi" or "posterior", but is {algorithm!r}')
        return (algorithm or self._algorithm) == "posterior"

    def __reduce__(self) -> tuple[type[Decoder], tuple[Any, ...]]:
        return Decoder, (self._model, self._options, self._scorer, self._algorithm)

    def __repr__(self) -> str:
        input_kind = f"{len(self.alphabet)} symbols" if self.alphabet else self._converter.kind
        return f"<vitgen.Decoder of {len(self.states)} states, for {input_kind}>"

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The names of the states. A path holds indices into them."""
        return tuple(self._model.states)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The label of each state. States may share a label."""
        return tuple(self._model.labels)

    @cached_property
    def alphabet(self) -> tuple[str, ...]:
        """The names of the symbols; empty for a model that does not read symbols."""
        return tuple(self._model.alphabet)

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The names of the features; empty if the model has none or does not name them."""
        return tuple(self._model.features)

    def encode(self, text: Observations) -> NDArray[np.uint32]:
        """Return the symbol indices of text or tokens, for input that is decoded repeatedly."""
        indices = self._native.encode(text)
        return indices if self._native.reads_integers_as_indices else indices.view(SymbolIndices)

    def decode(
        self, sequence: Observations, *, algorithm: Algorithm | None = None
    ) -> tuple[float, Path]:
        """Return the natural log of the best path's probability, and the path's state indices.

        An impossible sequence gives -inf and an empty path; an empty one gives 0 and an empty path.
        With `algorithm="posterior"`, the path has the most probable state of each step, and the
        first result is the log-likelihood. The default is "viterbi", unless the decoder was
        compiled from an hmmlearn model with `algorithm="map"`.
        """
        if algorithm is None and self._is_cpu_viterbi:
            return self._native.decode(sequence)
        if self._uses_cuda and is_device_array(sequence):
            return self._device.decode_sequence(sequence, self._uses_posteriors(algorithm))
        if self._uses_posteriors(algorithm):
            log_likelihoods, states, offsets = self._native.decode_posterior(sequence)
            return float(log_likelihoods[0]), Paths(states, offsets)[0]
        return self._native.decode(sequence)

    def score(self, sequence: Observations) -> float:
        """Return the log-probability that `decode` returns. Omitting the path is faster."""
        if self._is_cpu_viterbi:
            return self._native.score(sequence)
        if self._algorithm == "posterior":
            return self.compute_log_likelihood(sequence)
        if self._uses_cuda and is_device_array(sequence):
            return self._device.run_sequence("score", sequence)[0]
        return self._native.score(sequence)

    def costs(self, sequence: Observations) -> NDArray[np.float64]:
        """Return -log2 of the best probability of ending in each state, without end weights."""
        return self._native.costs(sequence)

    def decode_batch(
        self,
        sequences: Batch,
        lengths: ArrayLike | None = None,
        *,
        algorithm: Algorithm | None = None,
    ) -> tuple[NDArray[np.float64], Paths]:
        """Apply `decode` to each of `sequences`: a collection, or the values of a mapping.

        With `lengths`, `sequences` is either concatenated or padded to one row for each sequence.
        """
        if self._uses_cuda and is_device_array(sequences):
            return self._device.decode_batch(sequences, lengths, self._uses_posteriors(algorithm))
        native = self._native
        decode = (
            native.decode_posterior_batch
            if self._uses_posteriors(algorithm)
            else native.decode_batch
        )
        log_probs, states, offsets = decode(sequences, lengths)
        return log_probs, Paths(states, offsets)

    def score_batch(
        self, sequences: Batch, lengths: ArrayLike | None = None
    ) -> NDArray[np.float64] | DeviceArray:
        """Apply `score` to each of `sequences`, which has the same forms as in `decode_batch`."""
        if self._algorithm == "posterior":
            return self.compute_log_likelihood_batch(sequences, lengths)
        if self._uses_cuda and is_device_array(sequences):
            return self._device.run_batch("score", sequences, lengths)[0]
        return self._native.score_batch(sequences, lengths)

    def compute_log_likelihood(self, sequence: Observations) -> float:
        """Return the natural log of the sum of the probabilities of all paths."""
        if self._uses_cuda and is_device_array(sequence):
            return self._device.run_sequence("likelihood", sequence)[0]
        return float(self._native.compute_log_likelihood(sequence)[0])

    def compute_log_likelihood_batch(
        self, sequences: Batch, lengths: ArrayLike | None = None
    ) -> NDArray[np.float64] | DeviceArray:
        """Apply `compute_log_likelihood` to each of `sequences`, given as in `decode_batch`."""
        if self._uses_cuda and is_device_array(sequences):
            return self._device.run_batch("likelihood", sequences, lengths)[0]
        return self._native.compute_log_likelihood_batch(sequences, lengths)

    def compute_posteriors(self, sequence: Observations) -> NDArray[np.float64] | DeviceArray:
        """Return the T x N probabilities of each state at each step; 0 x N if it is impossible."""
        if self._uses_cuda and is_device_array(sequence):
            return self._device.run_sequence("posteriors", sequence)[1]
        log_likelihoods, values, offsets = self._native.compute_posteriors(sequence)
        return Posteriors(values.reshape(-1, len(self.states)), offsets, log_likelihoods)[0]

    def compute_posteriors_batch(
        self, sequences: Batch, lengths: ArrayLike | None = None
    ) -> Posteriors | DeviceArray:
        """Apply `compute_posteriors` to each of `sequences`, given as in `decode_batch`."""
        if self._uses_cuda and is_device_array(sequences):
            return self._device.run_batch("posteriors", sequences, lengths)[1]
        log_likelihoods, values, offsets = self._native.compute_posteriors_batch(sequences, lengths)
        return Posteriors(values.reshape(-1, len(self.states)), offsets, log_likelihoods)
