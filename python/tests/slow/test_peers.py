"""hmmlearn's models and librosa's call, against those libraries."""

import pickle

import librosa
import numpy as np
import pandas as pd
import pytest
import vitgen
from hmmlearn import base, hmm, vhmm
from support import ReferenceModel, compute_log
from vitgen import _librosa


def fit_model(kind, rng):
    features = rng.normal(size=(300, 2)) + np.repeat(rng.integers(3, size=30), 10)[:, None] * 2
    symbols = rng.integers(5, size=(300, 1))
    model_type, observations = {
        "categorical": (hmm.CategoricalHMM, symbols),
        "variational": (vhmm.VariationalCategoricalHMM, symbols),
        "gaussian": (
            lambda **options: hmm.GaussianHMM(covariance_type="full", **options),
            features,
        ),
        "mixture": (lambda **options: hmm.GMMHMM(n_mix=2, **options), features),
        "poisson": (hmm.PoissonHMM, rng.poisson(np.abs(features) * 3)),
        "multinomial": (hmm.MultinomialHMM, rng.multinomial(6, [0.2, 0.3, 0.5], size=300)),
    }[kind]
    return model_type(n_components=3, n_iter=3, random_state=1).fit(observations), observations


@pytest.mark.parametrize(
    "kind", ["categorical", "variational", "gaussian", "mixture", "poisson", "multinomial"]
)
def test_a_fitted_model_decodes_as_in_hmmlearn(kind):
    model, observations = fit_model(kind, np.random.default_rng(1))
    decoder = pickle.loads(pickle.dumps(vitgen.compile(model)))
    reference = ReferenceModel(model.startprob_, model.transmat_)
    scores = model._compute_log_likelihood(observations)
    reference.check_result(
        scores, *decoder.decode(observations), expected=model.decode(observations)[0]
    )

    expected = model.decode(observations, lengths=[100, 200])[0]
    log_probs, paths = decoder.decode_batch(observations, lengths=[100, 0, 200])
    assert log_probs.sum() == pytest.approx(expected, rel=2e-6)
    reference.check_result(scores[100:], log_probs[2], paths[2])
    sequences = [observations[:100], observations[:0], observations[100:]]
    assert decoder.score_batch(sequences) == pytest.approx(log_probs)
    assert len(decoder.score_batch([])) == 0


def test_a_decoder_does_not_follow_later_changes_to_the_model():
    model, observations = fit_model("gaussian", np.random.default_rng(2))
    decoder = vitgen.compile(model)
    expected = decoder.score(observations)
    model.means_ += 1
    assert decoder.score(observations) == expected


class TemperedCategoricalHMM(hmm.CategoricalHMM):
    def _compute_log_likelihood(self, observations):
        return -3 * super()._compute_log_likelihood(observations)


class ReversedCategoricalHMM(hmm.CategoricalHMM):
    def _compute_likelihood(self, observations):
        return super()._compute_likelihood(observations)[:, ::-1]


class AutoregressiveHMM(base.BaseHMM):
    """It has no n_features, and its scores depend on the previous step of the same sequence."""

    def _compute_log_likelihood(self, observations):
        differences = np.diff(observations[:, 0], prepend=0)
        return -((differences[:, None] - [-2, 0, 2]) ** 2)


@pytest.mark.parametrize(
    "model_type", [TemperedCategoricalHMM, ReversedCategoricalHMM, AutoregressiveHMM]
)
def test_overridden_emissions_are_decoded_as_in_hmmlearn(model_type):
    rng = np.random.default_rng(5)
    model = model_type(n_components=3)
    model.startprob_, model.transmat_ = rng.dirichlet([1] * 3), rng.dirichlet([5] * 3, 3)
    model.emissionprob_ = rng.dirichlet([1] * 5, 3)
    observations, lengths = rng.integers(5, size=(200, 1)), [10] * 20
    decoder = pickle.loads(pickle.dumps(vitgen.compile(model)))
    assert decoder.score(observations[:, 0]) == pytest.approx(model.decode(observations)[0])
    reference = ReferenceModel(model.startprob_, model.transmat_)
    sequences = np.split(observations, 20)
    for arguments in ([observations, lengths], [sequences]):
        for sequence, *result in zip(sequences, *decoder.decode_batch(*arguments), strict=True):
            scores = model._compute_log_likelihood(sequence)
            reference.check_result(scores, *result, expected=model.decode(sequence)[0])


def test_overridden_decoding_is_an_error():
    class SmoothedHMM(hmm.CategoricalHMM):
        def predict(self, observations, lengths=None):
            return np.sort(super().predict(observations, lengths))

    model, _ = fit_model("categorical", np.random.default_rng(6))
    model.__class__ = SmoothedHMM
    with pytest.raises(vitgen.Error, match="overrides predict"):
        vitgen.compile(model)


def test_hmmlearn_errors_name_the_cause():
    with pytest.raises(vitgen.Error, match="not fitted"):
        vitgen.compile(hmm.GaussianHMM(2))
    model, observations = fit_model("gaussian", np.random.default_rng(3))
    with pytest.raises(vitgen.Error, match=r"\(T, 2\)"):
        vitgen.compile(model).decode(observations[:, :1])
    observations[17, 1] = np.inf
    with pytest.raises(vitgen.Error, match="step 17"):
        vitgen.compile(model).decode(observations)
    with pytest.raises(vitgen.Error, match="sequence 1, step 7"):
        vitgen.compile(model).decode_batch([observations[:10], observations[10:]])


@pytest.mark.parametrize("leading_shape", [(), (3,), (2, 1, 2)])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_viterbi_matches_librosa(leading_shape, dtype):
    rng = np.random.default_rng(4)
    transition = librosa.sequence.transition_local(130, 7)
    prob = rng.random((*leading_shape, 130, 50)).astype(dtype)
    p_init = rng.dirichlet(np.ones(130)) if leading_shape else None
    states, logp = vitgen.viterbi(prob, transition, p_init=p_init, return_logp=True)
    expected = librosa.sequence.viterbi(prob, transition, p_init=p_init, return_logp=True)
    assert (states.shape, logp.shape) == (expected[0].shape, expected[1].shape)
    assert np.array_equal(vitgen.viterbi(prob, transition, p_init), states)
    reversed_prob = np.asfortranarray(prob[..., ::-1])
    assert np.array_equal(vitgen.viterbi(reversed_prob[..., ::-1], transition, p_init), states)
    reference = ReferenceModel(np.full(130, 1 / 130) if p_init is None else p_init, transition)
    for flat_index, index in enumerate(np.ndindex(leading_shape)):
        reference.check_result(
            compute_log(prob[index].T),
            logp.flat[flat_index],
            states[index],
            expected=expected[1].flat[flat_index],
        )


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_viterbi_takes_zero_probabilities_as_librosa_does(dtype):
    transition = librosa.sequence.transition_local(8, 3)
    jump = np.eye(8, dtype=dtype)[:, [0, 0, 0, 7, 7, 7]]
    assert vitgen.viterbi(jump, transition).tolist() == [0, 0, 0, 7, 7, 7]
    rng = np.random.default_rng(7)
    sparse = (rng.random((8, 300)) * (rng.random((8, 300)) < 0.15)).astype(dtype)
    for prob in (jump, sparse):
        arguments = {"transition": transition, "p_init": np.eye(8)[3], "return_logp": True}
        expected = librosa.sequence.viterbi(prob, **arguments)[1]
        assert vitgen.viterbi(prob, **arguments)[1] == pytest.approx(expected, rel=2e-6)


def test_viterbi_matches_labels_and_skips_masked_steps():
    prob = pd.DataFrame([[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]], ["a", "b"])
    transition = pd.DataFrame([[0.7, 0.3], [0.4, 0.6]], ["a", "b"], ["a", "b"])
    p_init = pd.Series({"b": 0.4, "a": 0.6})
    states, logp = vitgen.viterbi(prob[::-1], transition[["b", "a"]], p_init, return_logp=True)
    assert (states.tolist(), logp) == ([0, 0, 1], pytest.approx(np.log([0.01512])))
    masked = np.ma.array(prob, mask=[[0, 0, 1], [0, 0, 1]])
    assert vitgen.viterbi(masked, transition, p_init).tolist() == [0, 0, 0]


def test_viterbi_reuses_a_decoder_only_for_equal_contents():
    prob = np.array([[1, 0.4, 0.4], [0, 0.6, 0.6]])
    transition = np.array([[0.95, 0.05], [0.5, 0.5]])
    _librosa._create_decoder.cache_clear()
    for matrix in (transition, transition.copy()):
        assert vitgen.viterbi(prob, matrix).tolist() == [0, 0, 0]
    assert _librosa._create_decoder.cache_info().misses == 1
    transition[0] = [0.3, 0.7]
    assert vitgen.viterbi(prob, transition).tolist() == [0, 1, 1]


def test_viterbi_drops_transitions_below_the_minimum():
    prob, transition = np.array([[1, 0.01], [0, 1]]), np.array([[0.9, 0.1], [0.1, 0.9]])
    assert vitgen.viterbi(prob, transition).tolist() == [0, 1]
    assert vitgen.viterbi(prob, transition, transition_min_prob=0.2).tolist() == [0, 0]


def test_viterbi_errors_name_the_cause():
    prob = np.ones((2, 2, 4))
    prob[1, :, 1:3] = [[1, 0], [0, 1]]
    with pytest.raises(vitgen.Error, match=r"no path reaches step 1.*transition_min_prob"):
        vitgen.viterbi(prob, np.full((2, 2), 0.5), transition_min_prob=0.6)
    with pytest.raises(vitgen.Error, match=r"transition\[0, 1\] is negative"):
        vitgen.viterbi(prob, [[1.5, -0.5], [0, 1]])
    with pytest.raises(vitgen.Error, match=r"prob\[0, 0, 0\] is negative"):
        vitgen.viterbi(-prob, np.eye(2))
    with pytest.raises(vitgen.Error, match=r"prob\[1, 0, 2\] is nan"):
        vitgen.viterbi(np.where(prob == 0, np.nan, prob), np.eye(2))
    with pytest.raises(vitgen.Error, match="shape"):
        vitgen.viterbi(prob, np.eye(4))
    with pytest.raises(vitgen.Error, match=r"p_init has shape \(3,\)"):
        vitgen.viterbi(prob, np.eye(2), p_init=[1, 0, 0])
