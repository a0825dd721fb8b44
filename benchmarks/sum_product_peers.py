"""The same work in vitgen, hmmlearn, deeptime and dynamax, from observations to results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import vitgen
from hmmlearn import hmm
from numpy.typing import NDArray

# Returns the total log-likelihood, the posteriors or the Viterbi paths, in any array shape.
Call = Callable[[], Any]


@dataclass(frozen=True)
class Workload:
    """An hmmlearn model, and B x T x D observations: B sequences of equal length."""

    model: Any
    observations: NDArray[Any]

    @property
    def is_gaussian(self) -> bool:
        return isinstance(self.model, hmm.GaussianHMM)

    @property
    def step_count(self) -> int:
        return int(self.observations.shape[0] * self.observations.shape[1])

    def concatenate_sequences(self) -> tuple[NDArray[Any], NDArray[np.int64]]:
        sequence_count, length, feature_count = self.observations.shape
        return self.observations.reshape(-1, feature_count), np.full(sequence_count, length)

    def get_variances(self) -> NDArray[np.float64]:
        return np.diagonal(self.model.covars_, axis1=1, axis2=2)

    def take_prefix(self, step_count: int) -> "Workload":
        sequence_count = max(1, step_count // self.observations.shape[1])
        return Workload(self.model, self.observations[:sequence_count, :step_count])


def create_vitgen_call(workload: Workload, work: str, threads: int = 1) -> Call:
    decoder = vitgen.compile(workload.model, threads=threads)
    observations, lengths = workload.concatenate_sequences()
    calls: dict[str, Call] = {
        "likelihood": lambda: decoder.compute_log_likelihood_batch(observations, lengths).sum(),
        "posteriors": lambda: decoder.compute_posteriors_batch(observations, lengths).concatenated,
        "viterbi": lambda: decoder.decode_batch(observations, lengths)[1].concatenated,
    }
    return calls[work]


def create_hmmlearn_call(workload: Workload, work: str) -> Call:
    model = workload.model
    method = {
        "likelihood": model.score,
        "posteriors": model.predict_proba,
        "viterbi": model.predict,
    }[work]
    observations, lengths = workload.concatenate_sequences()
    return lambda: method(observations, lengths)


def create_deeptime_call(workload: Workload, work: str) -> Call | None:
    """Return None for several features, which deeptime does not support."""
    from deeptime.markov.hmm import DiscreteOutputModel, GaussianOutputModel, HiddenMarkovModel
    from deeptime.markov.hmm._hmm_bindings import util

    model = workload.model
    if workload.observations.shape[2] > 1:
        return None
    start, transitions = model.startprob_, model.transmat_
    if workload.is_gaussian:
        deviations = np.sqrt(workload.get_variances()[:, 0])
        output = GaussianOutputModel(len(start), model.means_[:, 0].copy(), deviations)
        sequences = list(workload.observations[..., 0])
    else:
        output = DiscreteOutputModel(model.emissionprob_)
        sequences = list(workload.observations[..., 0].astype(np.int32))
    if work == "likelihood":
        peer = HiddenMarkovModel(transitions, output, start)
        return lambda: peer.compute_observation_likelihood(sequences)
    # The public Viterbi call casts observations to integers, and there is none for posteriors.
    compute_emissions = output.to_state_probability_trajectory
    if work == "viterbi":
        return lambda: [util.viterbi(transitions, compute_emissions(s), start) for s in sequences]
    alpha, beta = np.empty((2, len(sequences[0]), len(start)))

    def compute_posteriors() -> NDArray[np.float64]:
        posteriors = np.empty((len(sequences), *alpha.shape))
        for sequence, gamma in zip(sequences, posteriors, strict=True):
            emissions = compute_emissions(sequence)
            util.forward(transitions, emissions, start, alpha)
            util.backward(transitions, emissions, beta)
            util.state_probabilities(alpha, beta, gamma)
        return posteriors

    return compute_posteriors


def create_dynamax_call(workload: Workload, work: str, dtype: type = np.float64) -> Call:
    """Jit dynamax's inference core with the emissions, mapped over the batch."""
    import jax
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother

    jax.config.update("jax_enable_x64", dtype is np.float64)
    model = workload.model
    start, transitions = model.startprob_.astype(dtype), model.transmat_.astype(dtype)

    def compute_log_emissions(sequence: Any) -> Any:
        if not workload.is_gaussian:
            return jax.numpy.asarray(np.log(model.emissionprob_.T), dtype)[sequence[:, 0]]
        variances: NDArray[Any] = workload.get_variances().astype(dtype)
        residuals = sequence[:, None, :] - model.means_.astype(dtype)
        squared_distances = (residuals**2 * (1 / variances)).sum(axis=2)
        return -0.5 * (squared_distances + np.log(2 * np.pi * variances).sum(axis=1))

    def process_sequence(sequence: Any) -> Any:
        arguments = start, transitions, compute_log_emissions(sequence)
        if work == "likelihood":
            return hmm_filter(*arguments).marginal_loglik
        if work == "viterbi":
            return hmm_posterior_mode(*arguments)
        # jit removes the transition counts, which are not returned.
        return hmm_smoother(*arguments).smoothed_probs

    is_batch = len(workload.observations) > 1
    function = jax.jit(jax.vmap(process_sequence) if is_batch else process_sequence)
    observations = jax.numpy.asarray(
        workload.observations if is_batch else workload.observations[0]
    )
    if work == "likelihood":
        return lambda: np.asarray(function(observations)).sum()
    return lambda: function(observations).block_until_ready()
