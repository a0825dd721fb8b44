"""Fitted hmmlearn models. They are recognized by their attributes, so hmmlearn is not imported."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vitgen._core import Error

#: The methods through which `predict` computes per-step scores.
_EMISSION_METHODS = (
    "_compute_log_likelihood",
    "_compute_likelihood",
    "_compute_log_weighted_gaussian_densities",
)
#: The methods through which `predict` computes the path from the scores, by algorithm.
_DECODING_METHODS = {
    "viterbi": ("predict", "decode", "_decode_viterbi"),
    "map": ("predict", "decode", "_decode_map", "score_samples"),
}


class ModelScorer:
    """Computes per-step scores with a copy of an hmmlearn model, which refitting cannot change."""

    def __init__(self, model: Any) -> None:
        self._model = copy.deepcopy(model)
        try:
            # This also sets n_features on a model whose parameters were assigned.
            self._model._check()
        except (AttributeError, ValueError) as error:
            raise Error(f"model is not a valid {type(model).__name__}: {error}") from None

    def compute_scores(
        self, features: NDArray[Any], lengths: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Returns the T x N scores of `features`, which is sequences of `lengths` concatenated."""
        # As in hmmlearn, each call gets one sequence: a score may depend on adjacent steps.
        sequences = np.split(features, np.cumsum(lengths)[:-1])
        return np.concatenate([self._compute_sequence_scores(sequence) for sequence in sequences])

    def _compute_sequence_scores(self, features: NDArray[Any]) -> NDArray[np.float64]:
        expected_shape = (len(features), self._model.n_components)
        if len(features) == 0:
            return np.empty(expected_shape)
        method = f"{type(self._model).__name__}._compute_log_likelihood"
        try:
            scores = np.asarray(self._model._compute_log_likelihood(features), dtype=np.float64)
        except (IndexError, TypeError, ValueError) as error:
            raise Error(
                f"{method} failed on the sequence of shape {features.shape}: {error}"
            ) from error
        if scores.shape != expected_shape:
            raise Error(f"{method} returned shape {scores.shape}; expected {expected_shape}")
        return scores


def is_hmmlearn_model(model: object) -> bool:
    return hasattr(model, "_compute_log_likelihood") and not isinstance(model, type)


def _is_overridden(model: Any, method_name: str) -> bool:
    """Whether the method, or a function that it wraps, is defined outside hmmlearn and vitgen."""
    function = getattr(model, method_name, None)
    if method_name in vars(model):
        return True
    while function is not None:
        module = getattr(function, "__globals__", {}).get("__name__", "")
        if module.partition(".")[0] not in ("hmmlearn", "vitgen"):
            return True
        function = getattr(function, "__wrapped__", None)
    return False


def has_standard_emissions(model: Any) -> bool:
    """Whether hmmlearn's own code computes the emissions, so that the parameters describe them."""
    return not any(_is_overridden(model, name) for name in _EMISSION_METHODS)


def read_hmmlearn_model(model: Any) -> tuple[dict[str, Any], ModelScorer | None]:
    """Returns the model's tables, and a scorer unless the tables include the emissions."""
    class_name = type(model).__name__
    if not (hasattr(model, "startprob_") and hasattr(model, "transmat_")):
        raise Error(f"model is a {class_name} that is not fitted; call its fit method first")
    algorithm = getattr(model, "algorithm", "viterbi")
    if algorithm not in ("viterbi", "map"):
        raise Error(f'model has algorithm={algorithm!r}; expected "viterbi" or "map"')
    for name in _DECODING_METHODS[algorithm]:
        if _is_overridden(model, name):
            raise Error(
                f"model is a {class_name} that overrides {name}, so its paths cannot be "
                "reproduced; pass its tables as start=, transitions= and emissions="
            )
    # hmmlearn ignores pandas labels.
    tables = {"start": np.asarray(model.startprob_), "transitions": np.asarray(model.transmat_)}
    # A multinomial model also has emissionprob_, but it observes counts.
    is_categorical = hasattr(model, "emissionprob_") and not hasattr(model, "n_trials")
    if is_categorical and has_standard_emissions(model):
        return tables | {"emissions": np.asarray(model.emissionprob_)}, None
    scorer = ModelScorer(model)
    if has_standard_emissions(model) and (distribution := _read_distribution(model)):
        return tables | {"emission_distribution": distribution}, None
    return tables, scorer


def _read_distribution(model: Any) -> dict[str, Any] | None:
    """Returns the `emission_distribution` of one of hmmlearn's emission classes, or None."""
    class_name = model._compute_log_likelihood.__qualname__.partition(".")[0].removeprefix("Base")
    if class_name == "PoissonHMM":
        return {"type": "poisson", "rates": np.asarray(model.lambdas_)}
    if class_name == "MultinomialHMM":
        return {"type": "multinomial", "probabilities": np.asarray(model.emissionprob_)}
    if class_name not in ("GaussianHMM", "GMMHMM"):
        return None
    gaussian = {"means": np.asarray(model.means_), "covariance_type": model.covariance_type}
    if class_name == "GMMHMM":
        arrays = {"weights": np.asarray(model.weights_), "covariances": np.asarray(model.covars_)}
        return {"type": "gaussian-mixture"} | gaussian | arrays
    # The public covars_ expands every covariance type to full matrices.
    covariances = np.asarray(model._covars_)
    # Fitting stores a spherical variance once for each feature.
    if model.covariance_type == "spherical" and covariances.ndim == 2:
        if (covariances == covariances[:, :1]).all():
            covariances = covariances[:, 0]
        else:
            gaussian["covariance_type"] = "diag"
    return {"type": "gaussian", "covariances": covariances} | gaussian
