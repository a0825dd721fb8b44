"""Likelihoods, posteriors and posterior decoding, against a sum over every path."""

import itertools
import pickle

import numpy as np
import pytest
import vitgen
from support import WEATHER, create_random_model


def enumerate_paths(model, sequence):
    """Returns the log-likelihood and the T x N posteriors."""
    totals = np.zeros((len(sequence), len(model.start)))
    for path in itertools.product(range(len(model.start)), repeat=len(sequence)):
        probability = np.exp(model.compute_path_terms(sequence, path).sum())
        totals[np.arange(len(sequence)), path] += probability
    return np.log(totals[0].sum()), totals / totals[0].sum()


@pytest.mark.parametrize("symbol_count", [5, None])
def test_single_and_batch_calls_match_enumeration(symbol_count):
    rng = np.random.default_rng(1)
    model = create_random_model(rng, 3, symbol_count)
    model.end = rng.random(3)
    decoder = model.compile()
    lengths = [5, 1, 4]
    steps = rng.integers(5, size=10) if symbol_count else rng.normal(size=(10, 3))
    sequences = np.split(steps, np.cumsum(lengths)[:-1])
    log_likelihoods, posteriors = zip(*(enumerate_paths(model, s) for s in sequences), strict=True)
    paths = [p.argmax(axis=1).tolist() for p in posteriors]

    for i, sequence in enumerate(sequences):
        assert decoder.compute_log_likelihood(sequence) == pytest.approx(log_likelihoods[i], 1e-10)
        np.testing.assert_allclose(decoder.compute_posteriors(sequence), posteriors[i], atol=1e-10)
        log_prob, path = decoder.decode(sequence, algorithm="posterior")
        assert (log_prob, path.tolist()) == (pytest.approx(log_likelihoods[i], 1e-10), paths[i])
    for batch in [(sequences,), (steps, lengths)]:
        np.testing.assert_allclose(decoder.compute_log_likelihood_batch(*batch), log_likelihoods)
        result = decoder.compute_posteriors_batch(*batch)
        assert [p.shape for p in result] == [(length, 3) for length in lengths]
        np.testing.assert_allclose(result.concatenated, np.concatenate(posteriors), atol=1e-10)
        np.testing.assert_allclose(result.log_likelihoods, log_likelihoods)
        log_probs, batch_paths = decoder.decode_batch(*batch, algorithm="posterior")
        np.testing.assert_allclose(log_probs, log_likelihoods)
        assert [path.tolist() for path in batch_paths] == paths


def test_empty_and_impossible_sequences():
    decoder = vitgen.compile(start=[1], transitions=[[1]], emissions=[[1, 0]])
    batch = [[0, 1], [], [0]]
    assert [decoder.compute_log_likelihood(s) for s in batch] == [-np.inf, 0, 0]
    assert [decoder.compute_posteriors(s).shape for s in batch] == [(0, 1), (0, 1), (1, 1)]
    assert [len(decoder.decode(s, algorithm="posterior")[1]) for s in batch] == [0, 0, 1]
    posteriors = decoder.compute_posteriors_batch(batch)
    assert [p.tolist() for p in posteriors] == [[], [], [[1]]]
    assert posteriors.concatenated.tolist() == [[0], [0], [1]]
    assert decoder.decode_batch(batch, algorithm="posterior")[1].concatenated.tolist() == [
        -1,
        -1,
        0,
    ]
    assert decoder.compute_log_likelihood_batch([]).shape == (0,)
    assert decoder.compute_posteriors_batch([]).concatenated.shape == (0, 1)


def test_invalid_arguments_raise_error():
    decoder = vitgen.compile(WEATHER)
    with pytest.raises(vitgen.Error, match=r"algorithm must be .*'forward'"):
        decoder.decode("walk", algorithm="forward")
    for method in (decoder.compute_log_likelihood, decoder.compute_posteriors):
        with pytest.raises(vitgen.Error, match="swim"):
            method("walk swim")
        with pytest.raises(vitgen.Error):
            method(None)


def test_hmmlearn_model_with_map_algorithm_gives_its_own_path():
    hmm = pytest.importorskip("hmmlearn.hmm")
    rng = np.random.default_rng(2)
    tables = create_random_model(rng, 4, 3)
    model = hmm.CategoricalHMM(4, algorithm="map")
    model.startprob_, model.transmat_ = tables.start, tables.transitions
    model.emissionprob_ = tables.emissions
    x = rng.integers(3, size=(500, 1))
    decoder = pickle.loads(pickle.dumps(vitgen.compile(model)))
    assert decoder.decode(x)[1].tolist() == model.predict(x).tolist()
    assert decoder.decode_batch(x, [200, 300])[1].concatenated.tolist() == list(
        model.predict(x, [200, 300])
    )
    assert decoder.score(x) == decoder.score_batch([x])[0] == pytest.approx(model.score(x))
    assert decoder.decode(x, algorithm="viterbi")[1].tolist() != model.predict(x).tolist()
