import json
import pickle

import numpy as np
import pytest
import scipy.sparse
import vitgen
from support import WEATHER, create_random_model, run_python

DAYS = "walk shop clean clean walk"


def test_files_documents_arrays_and_names_give_one_model(tmp_path):
    (tmp_path / "weather.json").write_text(json.dumps(WEATHER))
    named = {"Rainy": {"Rainy": 0.7, "Sunny": 0.3}, "Sunny": {"Rainy": 0.4, "Sunny": 0.6}}
    decoders = [
        vitgen.compile(tmp_path / "weather.json"),
        vitgen.compile(str(tmp_path / "weather.json")),
        vitgen.compile(WEATHER),
        vitgen.compile(**WEATHER | {"transitions": named, "start": np.array([0.6, 0.4])}),
        vitgen.compile(**WEATHER | {"emissions": scipy.sparse.csc_array(WEATHER["emissions"])}),
        vitgen.compile(**WEATHER | {"emissions": np.asfortranarray(WEATHER["emissions"])}),
    ]
    expected = vitgen.compile(**WEATHER).costs(DAYS)
    for decoder in decoders:
        assert decoder.states == decoder.labels == ("Rainy", "Sunny")
        assert decoder.alphabet == ("walk", "shop", "clean")
        assert np.array_equal(decoder.costs(DAYS), expected)


def test_end_weights_and_shared_columns():
    rng = np.random.default_rng(1)
    model = create_random_model(rng, 5)
    model.end = rng.random(5)
    columns = [1, 0, 1, 2, 0]
    scores = rng.normal(size=(40, 3))
    model.check_result(scores[:, columns], *model.compile(score_column=columns).decode(scores))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0.6, -0.4]}, "start.*-0.4"),
        ({"transitions": [[0.7, np.nan], [0.4, 0.6]]}, "(?i)nan"),
        ({"transitions": [[1.0]]}, r"transitions has shape \(1, 1\)"),
        ({"emissions": np.ones((3, 2))}, r"emissions has shape \(3, 2\)"),
        ({"alphabet": ["walk", "shop"]}, "alphabet|emissions"),
        ({"states": ["Rainy"]}, "states"),
        ({"end": [1]}, "end"),
        ({"start": None}, "start"),
        ({"engine": "fast"}, "generic"),
        ({"engine": "generic", "isa": "mmx"}, "sse2"),
        ({"threads": -1}, "threads"),
        ({"unknown": "swim"}, "swim"),
    ],
)
def test_errors_name_the_invalid_table_or_option(change, message):
    with pytest.raises(vitgen.Error, match=message):
        vitgen.compile(**WEATHER | change)


def test_errors_name_the_invalid_argument(tmp_path):
    with pytest.raises(vitgen.Error, match=r"absent\.json"):
        vitgen.compile(tmp_path / "absent.json")
    for error_type in (TypeError, vitgen.Error):
        with pytest.raises(error_type, match="transmat"):
            vitgen.compile(**WEATHER, transmat=1)
        with pytest.raises(error_type, match="not both"):
            vitgen.compile(WEATHER, start=[1, 0])
        with pytest.raises(error_type, match="model has type ndarray"):
            vitgen.compile(np.eye(2))


@pytest.mark.parametrize("engine", ["generic", "generated", "reference"])
def test_a_pickle_contains_the_model_and_the_options(engine):
    decoder = vitgen.compile(**WEATHER, labels=["wet", "dry"], unknown="walk", engine=engine)
    copy = pickle.loads(pickle.dumps(decoder))
    assert copy.labels == ("wet", "dry")
    assert np.array_equal(copy.costs("swim shop"), decoder.costs("walk shop"))


def test_a_large_sparse_vocabulary_stays_sparse():
    megabytes = run_python("""
        import resource
        import numpy as np, scipy.sparse, vitgen
        rng = np.random.default_rng(1)
        symbols = np.repeat(np.arange(100_000), 10)
        states = (rng.integers(100, size=len(symbols)) + np.arange(len(symbols)) % 10 * 100)
        emissions = scipy.sparse.csr_array((rng.random(len(symbols)), (states, symbols)))
        emissions /= emissions.sum(axis=1)[:, None]
        transitions = rng.dirichlet(np.ones(1000), 1000)
        def get_resident_bytes():
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        initial_bytes = get_resident_bytes()
        decoder = vitgen.compile(start=transitions[0], transitions=transitions, emissions=emissions)
        assert len(decoder.decode(rng.integers(100_000, size=1000))[1]) == 1000
        print((get_resident_bytes() - initial_bytes) >> 20)
    """)
    assert int(megabytes) < 100  # a dense float32 table alone would take 400 MB


def test_a_missing_path_that_is_not_utf8_is_named(tmp_path):
    with pytest.raises(vitgen.Error, match=r"model\\xff\.json"):
        vitgen.compile(tmp_path / "model\udcff.json")
