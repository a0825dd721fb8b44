"""The conversion of Python objects to sequences and batches."""

import enum
import io
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import vitgen
from Bio import SeqIO
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord
from support import DNA, ROOT, WEATHER, ReferenceModel
from vitgen._inputs import InputConverter

DAYS = ["walk", "shop", "clean", "clean", "walk"]
INDICES = [0, 1, 2, 2, 0]
MASK = [0, 0, 1, 0, 0]
SCORES = np.log(WEATHER["emissions"]).T[INDICES]
CHAIN = {key: WEATHER[key] for key in ("states", "start", "transitions")}
REFERENCE = ReferenceModel(np.array(WEATHER["start"]), np.array(WEATHER["transitions"]))
#: The log-probabilities of DAYS, of DAYS with step 2 missing, and of its first three steps.
COMPLETE = REFERENCE.compute_best_log_prob(SCORES)
INCOMPLETE = REFERENCE.compute_best_log_prob(np.where(np.c_[MASK], 0, SCORES))
PREFIX = math.log(0.01344)


@pytest.fixture(scope="module")
def weather():
    return vitgen.compile(**WEATHER)


@pytest.fixture(scope="module")
def chain():
    return vitgen.compile(**CHAIN)


def approx(expected):
    return pytest.approx(expected, abs=1e-4)


def replace_step(values, marker):
    return [*values[:2], marker, *values[3:]]


@pytest.mark.parametrize(
    "sequence",
    [
        pd.Series(DAYS, index=[4, 3, 2, 1, 0]),
        pd.Series(DAYS, dtype="category"),
        pd.Series(INDICES, dtype="Int64"),
        pd.Categorical(DAYS),
        pd.Index(DAYS),
        pd.DataFrame({"activity": DAYS}),
        np.array([DAYS]),
        np.array(DAYS, dtype="S")[:, None],
        np.array([INDICES], dtype=float),
        np.array(INDICES, dtype=object),
        np.ma.array(INDICES),
        np.rec.fromarrays([INDICES], names="activity"),
        [[index] for index in INDICES],
        list(np.array(INDICES, dtype=np.uint8)),
        list(map(Fraction, INDICES)),
        bytearray(INDICES),
        bytearray(" ".join(DAYS).encode()),
        dict(enumerate(DAYS)).values(),
    ],
)
def test_containers_of_symbols(weather, sequence):
    assert weather.score(sequence) == approx(COMPLETE)
    assert weather.encode(sequence).tolist() == INDICES
    assert weather.score_batch([sequence]) == approx([COMPLETE])
    assert weather.score_batch(sequence, [5, 0]) == approx([COMPLETE, 0])


def test_iterators_are_consumed_once(weather):
    assert weather.score(iter(DAYS)) == approx(COMPLETE)
    assert weather.score_batch(iter(DAYS) for _ in range(2)) == approx([COMPLETE] * 2)
    assert weather.score_batch(iter(DAYS), iter([5])) == approx([COMPLETE])


@pytest.mark.parametrize("unknown", [None, "missing", "walk"])
@pytest.mark.parametrize(
    "sequence",
    [
        *(
            replace_step(values, marker)
            for values in (DAYS, INDICES)
            for marker in (None, math.nan, np.float32("nan"), pd.NA, np.ma.masked)
        ),
        np.array(replace_step(INDICES, math.nan), dtype=np.float32),
        np.ma.array([0, 1, -99, 2, 0], mask=MASK),
        np.ma.array([0, 1, 1, 2, 0], mask=MASK)[:, None],
        np.ma.array(DAYS, mask=MASK),
        pd.Series(replace_step(INDICES, None), dtype="Int64"),
        pd.Series(replace_step(DAYS, None), dtype="string"),
        pd.Series(replace_step(DAYS, None), dtype="category"),
        [[token] for token in replace_step(DAYS, math.nan)],
    ],
)
def test_masks_none_and_nan_are_missing_data(sequence, unknown):
    decoder = vitgen.compile(**WEATHER, unknown=unknown)
    assert decoder.score(sequence) == approx(INCOMPLETE)
    assert decoder.score(decoder.encode(sequence)) == approx(INCOMPLETE)


def test_missing_data_may_come_first(weather):
    assert weather.score([None, "shop"]) == weather.score([math.nan, 1]) == approx(np.log(0.168))


def test_symbols_may_be_tuples_or_enum_members():
    activity = enum.Enum("Activity", WEATHER["alphabet"])
    for alphabet in (list(activity), [("a", 1), ("a", 2), ("b", 1)]):
        decoder = vitgen.compile(**WEATHER | {"alphabet": alphabet})
        assert decoder.score([alphabet[index] for index in INDICES]) == approx(COMPLETE)


@pytest.mark.parametrize(
    "sequence",
    [
        None,
        3.5,
        object(),
        Path("days.txt"),
        {"walk", "shop"},
        {"walk": 1},
        [[0, 1], [2]],
        [DAYS, DAYS],
        ["walk", ["shop"]],
        ["walk", 1j],
        "wa\udc80lk",
        pd.DataFrame({"a": INDICES, "b": INDICES}),
        np.array(["2020-01-01"], dtype="M8[D]"),
        scipy.sparse.csr_array([INDICES]),
    ],
)
@pytest.mark.parametrize("tables", [WEATHER | {"unknown": "missing"}, CHAIN])
def test_other_objects_are_errors_that_name_the_argument(tables, sequence):
    if tables is CHAIN and isinstance(sequence, pd.DataFrame):
        sequence = sequence.astype(str)
    decoder = vitgen.compile(**tables)
    for call in (decoder.decode, decoder.score, decoder.costs):
        with pytest.raises(vitgen.Error, match=r"^the sequence"):
            call(sequence)
    with pytest.raises(vitgen.Error, match=r"^sequence 1: the sequence"):
        decoder.decode_batch([[], sequence])


def test_biopython_sequences():
    decoder = vitgen.compile(**DNA)
    expected = decoder.score("ACGNT")
    for sequence in (Seq("ACGNT"), MutableSeq("acgnt"), SeqRecord(Seq("ACGNT"))):
        assert decoder.score(sequence) == expected
        with pytest.raises(vitgen.Error, match="sequences is a single string"):
            decoder.score_batch(sequence)
    records = SeqIO.parse(io.StringIO(">a\nACG\nNT\n>b\nACGNT\n"), "fasta")
    assert decoder.score_batch(records) == approx([expected] * 2)
    with pytest.raises(vitgen.Error, match="the sequence has no text"):
        decoder.score(Seq(None, 5))


FRAME = pd.DataFrame({"id": [1] * 5 + [2] * 3, "activity": DAYS + DAYS[:3]})


@pytest.mark.parametrize(
    "sequences",
    [
        {"walk": DAYS, "shop": DAYS[:3]},
        {"walk": DAYS, "shop": DAYS[:3]}.items(),
        pd.Series([DAYS, DAYS[:3]], index=["walk", "shop"]),
        pd.Series([" ".join(DAYS), " ".join(DAYS[:3])]),
        np.array([INDICES, INDICES[:3]], dtype=object),
        FRAME.groupby("id")["activity"],
    ],
)
def test_collections_give_their_values(weather, sequences):
    assert weather.score_batch(sequences) == approx([COMPLETE, PREFIX])


@pytest.mark.parametrize("sequences", [None, 5, FRAME, {"walk", "shop"}, np.int64(1), b"walk"])
def test_other_batches_are_errors_that_name_the_argument(weather, sequences):
    with pytest.raises(vitgen.Error, match=r"^sequences"):
        weather.decode_batch(sequences)


PADDED = [INDICES, [0, 1, 2, -1, -1]]


@pytest.mark.parametrize(
    "sequences",
    [
        PADDED,
        np.array(PADDED),
        np.ma.masked_less(PADDED, 0),
        [np.array(row) for row in PADDED],
        [DAYS, [*DAYS[:3], "<pad>", "<pad>"]],
        {"a": INDICES, "b": INDICES},
        pd.DataFrame(PADDED),
        INDICES + INDICES[:3],
        np.array([INDICES + INDICES[:3]]),
        np.array([INDICES + INDICES[:3]]).T,
        FRAME[["activity"]],
    ],
)
@pytest.mark.parametrize("lengths", [[5, 3], np.array([[5.0, 3.0]]), FRAME.groupby("id").size()])
def test_lengths_apply_to_padded_and_concatenated_symbols(weather, sequences, lengths):
    log_probs, paths = weather.decode_batch(sequences, lengths)
    assert log_probs == approx([COMPLETE, PREFIX])
    assert [path.tolist() for path in paths] == [[1, 0, 0, 0, 1], [1, 0, 0]]


def test_lengths_apply_to_padded_text_and_scores(chain):
    decoder = vitgen.compile(**DNA)
    expected = decoder.score_batch(["ACGT", "GG"])
    assert decoder.score_batch(["ACGT", "GG??"], [4, 2]) == approx(expected)
    padded = np.stack([SCORES, SCORES])
    padded[1, 3:] = np.nan
    for sequences in (padded, padded.tolist(), list(padded), dict(enumerate(padded))):
        assert chain.score_batch(sequences, [5, 3]) == approx([COMPLETE, PREFIX])
    assert chain.score_batch(SCORES[:2], [1, 1]) == approx(np.log([0.24, 0.24]))
    for lengths in ([5, 6], [5, -1], [5], [5, None], "53", {5, 3}):
        with pytest.raises(vitgen.Error, match=r"^lengths"):
            chain.score_batch(padded, lengths)


def test_labelled_lengths_are_matched_by_name(weather):
    for lengths in ({"b": 3, "a": 5}, pd.Series({"b": 3, "a": 5})):
        assert weather.score_batch({"a": DAYS, "b": DAYS}, lengths) == approx([COMPLETE, PREFIX])


def test_padded_text_must_have_one_step_per_character():
    with pytest.raises(vitgen.Error, match=r"sequences\[0\] is padded text with separators"):
        vitgen.compile(**DNA).score_batch(["A C G", "A C G"], [3, 2])


def test_score_columns_are_matched_by_name(chain):
    frame = pd.DataFrame(SCORES, columns=CHAIN["states"])
    reordered = frame[["Sunny", "Rainy"]].assign(note="text")
    for scores in (
        reordered,
        pd.DataFrame(SCORES),
        reordered.to_dict("list"),
        reordered.to_dict("records"),
        reordered.to_records(),
    ):
        assert chain.score(scores) == approx(COMPLETE)
    with pytest.raises(vitgen.Error, match=r"lack 'Sunny' of the model's states"):
        chain.score(frame.rename(columns={"Sunny": "sunny"}))
    unnamed = vitgen.compile(**CHAIN | {"states": None})
    assert unnamed.score(frame) == unnamed.score(pd.DataFrame(SCORES)[[1, 0]]) == approx(COMPLETE)


def test_a_masked_step_of_scores_is_missing_data(chain):
    scores = np.ma.array(SCORES, mask=np.c_[MASK, MASK])
    assert chain.score(scores) == chain.score(list(scores)) == approx(INCOMPLETE)
    scores.mask[2, 0] = False
    with pytest.raises(vitgen.Error, match="masks only some states at step 2"):
        chain.score(scores)


def test_missing_features_become_nan():
    converter = InputConverter("features", ["x", "y"], 2)
    for features in (
        np.ma.array([[1, 2], [3, 4]], mask=[[0, 0], [0, 1]]),
        [[1, 2], [3, None]],
        pd.DataFrame({"y": pd.array([2, None], dtype="Int64"), "time": ["a", "b"], "x": [1, 3]}),
        [{"y": 2, "x": 1}, {"x": 3}],
    ):
        np.testing.assert_equal(converter.convert_sequence(features), [[1, 2], [3, np.nan]])
    for features in ([1, 2, 3], [[1, 2, 3]], pd.Series([1, 2, 3])):
        assert InputConverter("features", (), 1).convert_sequence(features).shape == (3, 1)


CASINO = ROOT / "examples" / "casino" / "casino.json"


@pytest.mark.parametrize("convert", [list, np.array, np.uint32, np.float64, pd.Series])
def test_integers_that_are_valid_as_indices_and_as_values(convert):
    rolls, decoder = convert([1, 5, 5, 5, 3]), vitgen.compile(CASINO)
    with pytest.raises(vitgen.Error, match=r'integers="value".*integers="index"'):
        decoder.decode(rolls)
    assert vitgen.compile(CASINO, integers="value").score(rolls) == decoder.score("15553")
    assert vitgen.compile(CASINO, integers="index").score(rolls) == decoder.score("26664")


def test_integers_that_are_valid_in_one_mode_only():
    decoder = vitgen.compile(CASINO)
    assert decoder.score([1, 6, 6]) == decoder.score(np.array([0, 5, 5])) == decoder.score("166")
    assert decoder.score_batch([[1, 2], [6]]) == approx(decoder.score_batch(["12", "6"]))
    assert decoder.score([6, None]) == decoder.score(["6", None])
    for rolls in ([0, 6], [6, 7]):
        with pytest.raises(vitgen.Error):
            decoder.score(rolls)
    mapping_decoder = vitgen.compile(CASINO, unknown="missing", integers="value")
    assert mapping_decoder.score([6, 0]) == decoder.score([6, None])


@pytest.mark.parametrize("integers", ["auto", "index", "value"])
def test_the_result_of_encode_is_always_read_as_indices(integers):
    decoder = vitgen.compile(CASINO, integers=integers)
    encoded, expected = decoder.encode("2666"), decoder.score("2666")
    for indices in (
        encoded,
        encoded.astype(int)[:, None],
        np.concatenate([encoded[:1], encoded[1:]]),
        pickle.loads(pickle.dumps(encoded)),
    ):
        assert decoder.score(indices) == expected
    assert decoder.score_batch(np.stack([encoded, encoded]), [4, 4]) == approx([expected] * 2)
    masked = np.ma.array(encoded, mask=[0, 1, 0, 0])
    assert decoder.score(masked) == decoder.score(["2", None, "6", "6"])
    assert type(encoded + 1) is np.ndarray


def test_booleans_are_not_silently_read_as_indices():
    tables = {"start": [1], "transitions": [[1]], "emissions": [[0.9, 0.1]]}
    flags = np.array([True, True, False])
    with pytest.raises(vitgen.Error, match="integers="):
        vitgen.compile(**tables, alphabet=[True, False]).score(flags)
    decoder = vitgen.compile(**tables, alphabet=[True, False], integers="value")
    assert decoder.score(flags) == approx(np.log(0.081))
    assert vitgen.compile(**tables, alphabet=[False, True]).score(flags) == approx(np.log(0.009))


def test_text_follows_the_rules_of_the_command():
    decoder = vitgen.compile(CASINO)
    for text in ("1 16 3", "1,,6,6"):
        with pytest.raises(vitgen.Error, match=r"'16'|empty cell"):
            decoder.score(text)
    assert vitgen.compile(CASINO, split="characters").score("1 16 3") == decoder.score("1163\n")
    assert vitgen.compile(CASINO, unknown="missing").encode("1,,6,6").size == 4
    aligned = vitgen.compile(**DNA, drop_gaps=True)
    for sequence in ("ACGTACGTAC\nGTACGTACGT\n", "ACGT-" * 5, list("AC-GT" * 5)):
        assert aligned.encode(sequence).tolist() == [0, 1, 2, 3] * 5
