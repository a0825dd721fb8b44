"""The conversion of Python objects to a model's tables."""

import inspect
import json
import pydoc
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.io
import vitgen
from support import WEATHER

STATES, ALPHABET = WEATHER["states"], WEATHER["alphabet"]
START = pd.Series(WEATHER["start"], STATES)
TRANSITIONS = pd.DataFrame(WEATHER["transitions"], STATES, STATES)
EMISSIONS = pd.DataFrame(WEATHER["emissions"], STATES, ALPHABET)
LABELLED = {"start": START, "transitions": TRANSITIONS, "emissions": EMISSIONS}
UNNAMED = {key: WEATHER[key] for key in LABELLED}
DAYS = ["walk", "shop", "clean", "clean", "walk"]


def assert_is_weather_model(decoder):
    log_prob, path = decoder.decode(DAYS)
    assert log_prob == pytest.approx(-7.07414, abs=1e-4)
    assert [decoder.states[state][0] for state in path] == list("SRRRS")


@pytest.mark.parametrize(
    "change",
    [
        {"start": START[::-1]},
        {"start": START[::-1].to_frame()},
        {"start": START[::-1].to_frame().T},
        {"start": START[::-1].to_dict()},
        {"start": {"Sunny": Fraction(2, 5), "Rainy": Decimal("0.6")}},
        {"transitions": TRANSITIONS[::-1]},
        {"transitions": TRANSITIONS.iloc[:, ::-1]},
        {"transitions": TRANSITIONS.stack()[::-1]},
        {"transitions": TRANSITIONS.stack().to_dict()},
        {"transitions": None, "edges": TRANSITIONS.stack().reset_index()},
        {"emissions": EMISSIONS[::-1].sort_index(axis=1)},
        {"emissions": EMISSIONS.astype("Float64")},
        {"emissions": {state: row[::-1] for state, row in EMISSIONS.iterrows()}},
        {"emissions": [row.sort_values() for _, row in EMISSIONS.iterrows()]},
        {"emissions": EMISSIONS.to_dict("records")},
        {"emissions": EMISSIONS.sort_index(axis=1).reset_index(drop=True)},
    ],
)
@pytest.mark.parametrize("names", [{}, {"states": STATES, "alphabet": ALPHABET}])
def test_labels_are_matched_by_name(change, names):
    assert_is_weather_model(vitgen.compile(**LABELLED | change, **names))
    assert_is_weather_model(vitgen.compile(LABELLED | change | names))


@pytest.mark.parametrize(
    "change",
    [
        {"start": np.array([[0.6, 0.4]])},
        {"start": [[0.6], [0.4]], "end": np.ones((1, 2))},
        {"start": pd.Series([0.6, 0.4]), "transitions": pd.DataFrame(WEATHER["transitions"])},
        {"start": [Fraction(3, 5), Fraction(2, 5)]},
        {"states": np.array([STATES], dtype="S")},
        {"states": {1: "Sunny", 0: "Rainy"}, "alphabet": {"shop": 1, "clean": 2, "walk": 0}},
        {"alphabet": Counter(DAYS * 2)},
    ],
)
def test_unlabelled_tables_and_names(change):
    assert_is_weather_model(vitgen.compile(**WEATHER | change))
    assert_is_weather_model(vitgen.compile(WEATHER | change))


def test_absent_labels_have_probability_zero():
    tables = LABELLED | {"start": pd.Series(["Sunny"]).value_counts(normalize=True)}
    assert vitgen.compile(**tables).costs(["walk"]) == pytest.approx([np.inf, -np.log2(0.6)])
    tables = UNNAMED | {"start": pd.Series([1]).value_counts(normalize=True)}
    assert vitgen.compile(**tables).costs([0]) == pytest.approx([np.inf, -np.log2(0.6)])


def test_integer_labels_and_keys():
    for change in (
        {"start": pd.Series([0.4, 0.6], [1, 0])},
        {"start": {np.int64(1): np.float32(0.4), np.int64(0): 0.6}},
        {"emissions": pd.DataFrame(WEATHER["emissions"])[[2, 0, 1]][::-1]},
        {"emissions": [dict(enumerate(row)) for row in WEATHER["emissions"]]},
    ):
        decoder = vitgen.compile(**UNNAMED | change)
        assert (decoder.states, decoder.alphabet) == (("0", "1"), ("0", "1", "2"))
        assert decoder.score([0, 1, 2, 2, 0]) == pytest.approx(-7.07414, abs=1e-4)


def test_labels_and_score_columns_are_matched_by_state():
    by_state = {"Sunny": "dry", "Rainy": "wet"}
    for labels in (by_state, pd.Series(by_state)):
        assert vitgen.compile(**WEATHER, labels=labels).labels == ("wet", "dry")
    decoder = vitgen.compile(
        start=START, transitions=TRANSITIONS, score_column={"Sunny": 0, "Rainy": 2}
    )
    assert decoder.costs(np.log([[0.5, 1, 0.25]])) == pytest.approx(-np.log2([0.15, 0.2]))


def test_matlab_and_numpy_archives(tmp_path):
    cells = {key: np.array(WEATHER[key], dtype=object) for key in ("states", "alphabet")}
    scipy.io.savemat(tmp_path / "model.mat", WEATHER | cells)
    assert_is_weather_model(vitgen.compile(scipy.io.loadmat(tmp_path / "model.mat")))
    np.savez(tmp_path / "model.npz", **WEATHER)
    with np.load(tmp_path / "model.npz") as archive:
        assert_is_weather_model(vitgen.compile(archive))
    (tmp_path / "model.json").write_text(json.dumps(WEATHER))
    assert_is_weather_model(vitgen.compile(bytes(tmp_path / "model.json")))


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (WEATHER | {"start": START.rename({"Sunny": "sunny"})}, "start has the label 'sunny'"),
        (LABELLED | {"emissions": EMISSIONS.T}, "has the label"),
        (LABELLED | {"start": START.rename({"Sunny": "Rainy"})}, "start has the label .* twice"),
        (UNNAMED | {"start": START}, "start is labelled.*transitions.*states="),
        (UNNAMED | {"start": {("B", "n"): 0.6, ("E", "n"): 0.4}}, "start is labelled.*states="),
        (LABELLED | {"start": [0.6, 0.4], "emissions": EMISSIONS[::-1]}, "start.*states="),
        (WEATHER | {"labels": {"Rainy": "wet"}}, "labels has 1 values"),
        (WEATHER | {"alphabet": set(ALPHABET)}, "alphabet is a set"),
        (WEATHER | {"alphabet": 3}, "alphabet has type int"),
        (WEATHER | {"states": ["\udc80", "b"]}, "states has a name"),
        (WEATHER | {"start": np.eye(2)}, r"start must be one-dimensional.*\(2, 2\)"),
        (WEATHER | {"start": "0.6 0.4"}, "start has shape"),
        (WEATHER | {"start": np.ma.array([0.6, 0.4], mask=[0, 1])}, "start has masked"),
        (WEATHER | {"start": [1, Decimal("1e-400")]}, "start has a nonzero value"),
        (WEATHER | {"start": {"Rainy": 1, "Sunny": Decimal("1e-400")}}, "start has a nonzero"),
        (WEATHER | {"start": {"Rainy": 1j}}, "a value in start"),
        (WEATHER | {"transitions": [[1], [0.5, 0.5]]}, "transitions cannot be converted"),
        (WEATHER | {"emissions": object()}, "emissions contains"),
        (WEATHER | {"integers": "label"}, "integers"),
        (WEATHER | {"threads": [1]}, "threads"),
    ],
)
def test_invalid_tables_are_errors_that_name_the_argument(tables, message):
    with pytest.raises(vitgen.Error, match=message):
        vitgen.compile(**tables)


def test_help_describes_every_argument():
    text = pydoc.render_doc(vitgen.compile, renderer=pydoc.plaintext)
    assert "numpy._typing" not in text
    for name, parameter in inspect.signature(vitgen.compile).parameters.items():
        assert parameter.kind == parameter.VAR_KEYWORD or f"\n    {name}" in text
