"""Models with emission distributions or logarithmic weights."""

import pickle

import numpy as np
import pytest
import vitgen

TRANSITIONS = {"start": [0.6, 0.4], "transitions": [[0.9, 0.1], [0.2, 0.8]]}
GAUSSIAN = {"type": "gaussian", "means": [[0, 10], [3, 20]], "covariances": [[1, 4], [2, 9]]}
COVARIANCE_TYPES = ["diag", "full", "spherical", "tied"]


def test_one_step_has_the_gaussian_density_and_missing_features_are_marginalized():
    decoder = vitgen.compile(**TRANSITIONS, emission_distribution=GAUSSIAN)
    assert decoder.score([[0, 12]]) == pytest.approx(np.log(0.6 / (4 * np.pi)) - 0.5)
    expected = np.log(0.6 / np.sqrt(8 * np.pi)) - 0.5
    assert decoder.score([[np.nan, 12]]) == pytest.approx(expected)
    assert decoder.score(np.ma.array([[99, 12]], mask=[[1, 0]])) == pytest.approx(expected)
    with pytest.raises(vitgen.Error, match="step 1: feature 0 is inf"):
        decoder.score([[0, 0], [np.inf, 0]])


def test_pickling_keeps_the_distribution_the_features_and_logarithms():
    decoder = vitgen.compile(
        start=[0, -np.inf],
        transitions=[[0, -800], [-np.inf, 0]],
        log_probabilities=True,
        emission_distribution={"type": "bernoulli", "probabilities": [0, 1]},
        features=["mark"],
    )
    copy = pickle.loads(pickle.dumps(decoder))
    assert copy.features == ("mark",)
    assert copy.score([0, 1, 1]) == pytest.approx(-800)


def test_dataframes_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    features = np.array([[0.5, 11], [2, 19], [3, 22]])
    expected = vitgen.compile(**TRANSITIONS, emission_distribution=GAUSSIAN).score(features)
    distribution = {
        "type": "gaussian",
        "means": pd.DataFrame({"x": [3, 0], "y": [20, 10]}, index=["b", "a"]),
        "covariances": pd.DataFrame({"y": [4, 9], "x": [1, 2]}),
    }
    decoder = vitgen.compile(**TRANSITIONS, states=["a", "b"], emission_distribution=distribution)
    assert decoder.score(pd.DataFrame({"y": features[:, 1], "x": features[:, 0]})) == expected


def test_an_absent_logarithm_is_impossible():
    pd = pytest.importorskip("pandas")
    tables = {"states": ["a", "b"], "transitions": np.log([[0.5, 0.5]] * 2)}
    for start in ({"b": 0}, pd.Series({"b": 0})):
        decoder = vitgen.compile(**tables, start=start, log_probabilities=True)
        assert decoder.score([[0.0, -3.0]]) == pytest.approx(-3)
    sparse = pytest.importorskip("scipy.sparse")
    with pytest.raises(vitgen.Error, match="transitions is sparse"):
        vitgen.compile(start=[0, 0], transitions=sparse.eye(2), log_probabilities=True)


def test_an_invalid_covariance_names_the_state():
    distribution = GAUSSIAN | {
        "covariance_type": "full",
        "covariances": [np.eye(2), np.ones((2, 2))],
    }
    with pytest.raises(vitgen.Error, match="state 'b' is not positive definite"):
        vitgen.compile(**TRANSITIONS, states=["a", "b"], emission_distribution=distribution)


@pytest.mark.parametrize(
    ("class_name", "arguments"),
    [
        *[("GaussianHMM", {"covariance_type": name}) for name in COVARIANCE_TYPES],
        *[("GMMHMM", {"covariance_type": name, "n_mix": 2}) for name in COVARIANCE_TYPES],
        ("PoissonHMM", {}),
        ("MultinomialHMM", {"n_trials": 9}),
    ],
)
def test_hmmlearn_models_are_compiled_to_distributions(class_name, arguments):
    hmm = pytest.importorskip("hmmlearn.hmm")
    rng = np.random.default_rng(1)
    features = np.concatenate([rng.multinomial(9, p, 60) for p in rng.dirichlet([2] * 3, 3)])
    if "covariance_type" in arguments:
        features = features + rng.normal(size=features.shape)
    model = getattr(hmm, class_name)(2, n_iter=2, random_state=1, **arguments).fit(features)
    decoder = vitgen.compile(model)
    expected_log_prob, expected_path = model.decode(features)
    log_prob, path = decoder.decode(features)
    assert log_prob == pytest.approx(expected_log_prob, rel=1e-12)
    np.testing.assert_array_equal(path, expected_path)
    # hmmlearn's own densities cannot marginalize a single feature.
    assert np.isfinite(decoder.score([[1, np.nan, 2]]))
