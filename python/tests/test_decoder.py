import array
import math

import numpy as np
import pytest
import vitgen
from support import DNA, WEATHER, ReferenceModel, create_random_model, read_reference_model

SYMBOL_TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", ">i4", "q", "f2", "f4", "f8", "g"]


@pytest.fixture
def weather():
    return vitgen.compile(**WEATHER)


@pytest.mark.parametrize(
    "sequence",
    [
        "walk shop clean",
        b"walk, shop, clean\n",
        ["walk", "shop", "clean"],
        np.array(["walk", "shop", "clean"]),
        np.array(["walk", "shop", "clean"], dtype=object),
        [0, 1, 2],
        range(3),
        array.array("h", [0, 1, 2]),
        np.array([[0], [1], [2]]),
    ],
)
def test_every_form_of_a_sequence_gives_the_textbook_result(weather, sequence):
    log_prob, path = weather.decode(sequence)
    assert log_prob == pytest.approx(math.log(0.01344), abs=1e-5)
    assert [weather.states[state] for state in path] == ["Sunny", "Rainy", "Rainy"]
    assert weather.score(sequence) == log_prob
    assert weather.costs(sequence) == pytest.approx(-np.log2([0.01344, 0.002592]), abs=1e-4)


@pytest.mark.parametrize("dtype", SYMBOL_TYPES)
def test_symbols_of_any_type_and_stride(dtype):
    rng = np.random.default_rng(1)
    model = create_random_model(rng, 5, 7)
    decoder = model.compile()
    values = rng.integers(7, size=301).astype(dtype)
    packed = np.zeros(301, dtype=[("pad", "u1"), ("value", dtype)])
    packed["value"] = values
    for view in (values, values[::-1], values[::3], packed["value"], np.broadcast_to(values[0], 9)):
        model.check_result(view.astype(int), *decoder.decode(view))


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "g", "i2"])
def test_scores_of_any_type_order_and_stride(dtype):
    rng = np.random.default_rng(2)
    model = create_random_model(rng, 6)
    decoder = model.compile()
    padded_scores = rng.normal(-5, 4, size=(120, 12)).astype(dtype)
    for view in (
        padded_scores[:, :6].copy(),
        np.asfortranarray(padded_scores[:, :6]),
        padded_scores[::-2, ::-2],
    ):
        model.check_result(view, *decoder.decode(view))


def test_scores_of_mixed_magnitudes_meet_the_error_bound():
    rng = np.random.default_rng(3)
    model = create_random_model(rng, 4)
    scores = np.where(rng.random((500, 4)) < 0.5, -1e9, -rng.random((500, 4)))
    scores[:, 0] = np.where(scores.max(axis=1) < -2, -1, scores[:, 0])
    scores[7, 1:] = -np.inf
    model.check_result(scores, *model.compile().decode(scores))


@pytest.mark.parametrize("invalid_value", [np.nan, np.inf])
def test_an_invalid_score_error_names_the_step(invalid_value):
    scores = np.zeros((60, 3))
    scores[41, 2] = invalid_value
    with pytest.raises(vitgen.Error, match=r"step 41\b"):
        create_random_model(np.random.default_rng(4), 3).compile().decode(scores)


@pytest.mark.parametrize("model", [WEATHER, DNA])
@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "u1", "u4", "f8"])
def test_a_symbol_outside_the_alphabet_is_an_error(model, dtype):
    decoder = vitgen.compile(**model)
    for invalid_value in (-1, len(decoder.alphabet)):
        sequence = np.array([0, 1, invalid_value, 1]).astype(dtype)
        for call in (decoder.decode, decoder.score, lambda x: decoder.decode_batch([[0], x])):
            with pytest.raises(vitgen.Error, match="alphabet"):
                call(sequence)


@pytest.mark.parametrize(
    ("sequence", "message"),
    [
        ([0, 1.5], "index 1 is 1.5"),
        ([0, np.inf], "inf"),
        (["walk", "swim"], "'swim'"),
        ("walk swim", "swim"),
        (np.zeros((4, 3), dtype=int), r"shape \(4, 3\)"),
        ([1j], "complex"),
        (2, r"shape \(\)"),
    ],
)
def test_invalid_input_errors_name_the_cause(weather, sequence, message):
    with pytest.raises(vitgen.Error, match=message):
        weather.decode(sequence)


def test_ambiguity_letters_and_unknown_tokens_sum_their_members():
    decoder = vitgen.compile(**DNA)
    model = ReferenceModel(np.array(DNA["start"]), np.array(DNA["transitions"]))
    scores = np.log([[0.4, 0.1], [1, 1], [0.5, 0.5]])
    for sequence in ("aNR", decoder.encode("aNR"), decoder.encode("TaNR")[1:]):
        model.check_result(scores, *decoder.decode(sequence))
    model.check_result(scores, *vitgen.compile(**DNA, unknown="missing").decode(["a", "?", "R"]))


def test_batch_results_match_single_results():
    rng = np.random.default_rng(5)
    model = create_random_model(rng, 9, 6)
    model.emissions[:, 5] = 0
    with pytest.warns(UserWarning, match="sum"):
        decoder = model.compile()
    sequences = [rng.integers(5, size=length) for length in rng.integers(1, 70, size=50)]
    sequences[3], sequences[20], sequences[-1] = [], [0, 5, 0], np.array([], dtype=int)
    lengths = [len(sequence) for sequence in sequences]
    concatenated = np.concatenate(sequences)
    for arguments in ([sequences], [iter(sequences)], [concatenated, lengths]):
        log_probs, paths = decoder.decode_batch(*arguments)
        assert len(paths) == len(log_probs) == 50
        assert len(paths.concatenated) == len(concatenated)
        assert (log_probs[3], log_probs[20], len(paths[3]), len(paths[-1])) == (0, -np.inf, 0, 0)
        for sequence, log_prob, path in zip(sequences, log_probs, paths, strict=True):
            if len(sequence):
                model.check_result(sequence, log_prob, path)
    assert decoder.score_batch(concatenated, lengths=lengths) == pytest.approx(log_probs)
    assert len(decoder.decode_batch([])[1]) == 0


@pytest.mark.parametrize("lengths", [[1, 1], [2, 2], [4, -1], [1.5, 1.5], [2**63 - 1, 4], 3])
def test_lengths_must_cover_the_input(weather, lengths):
    with pytest.raises(vitgen.Error, match="length"):
        weather.decode_batch([0, 1, 2], lengths=lengths)


def test_a_single_string_is_not_a_batch(weather):
    with pytest.raises(vitgen.Error, match="a single string"):
        weather.decode_batch("walk shop")


@pytest.mark.filterwarnings("ignore:.*sum")
@pytest.mark.parametrize(
    "name", ["casino", "cpg8", "jieba_bmes4", "jieba_pos256", "pos_upos17", "pos_xpos49", "pyin"]
)
def test_real_models(data_directory, name):
    file = next((data_directory / "real").glob(f"{name}.json*"))
    decoder, model = vitgen.compile(file), read_reference_model(file)
    if decoder.alphabet:
        lines = (data_directory / "real" / f"{name}.txt").read_text().splitlines()
        sequences = [decoder.encode(line) for line in lines]
    else:
        sequences = [np.load(data_directory / "real" / f"{name}.npy")]
    expected = np.loadtxt(data_directory / "real" / f"{name}.expected", ndmin=1)
    for sequence, log_prob, *result in zip(
        sequences, expected, *decoder.decode_batch(sequences), strict=True
    ):
        model.check_result(sequence, *result, expected=log_prob)


def test_a_stop_at_the_end_of_a_protein_is_dropped_from_tokens_too():
    alphabet = list("ACDEFGHIKLMNPQRSTVWY")
    decoder = vitgen.compile(
        start=[1], transitions=[[1]], emissions=[[0.05] * 20], alphabet=alphabet
    )
    assert decoder.score(list("MKV*")) == pytest.approx(3 * np.log(0.05))
    with pytest.raises(vitgen.Error, match="position 2"):
        decoder.score(list("M*KV"))
