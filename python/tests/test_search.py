import csv
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import vitgen
from Bio import SearchIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

EXAMPLES = Path(__file__).parents[2] / "examples" / "profile"
KNUCKLE, PROTEINS = EXAMPLES / "knuckle.hmm", EXAMPLES / "proteins.fa"


def read_table(path):
    with path.open() as file:
        return {row["seq"]: row for row in csv.DictReader(file, delimiter="\t")}


def read_fasta(path):
    records = [record.splitlines() for record in path.read_text().split("\n>")]
    return {lines[0].lstrip(">").split()[0]: "".join(lines[1:]) for lines in records}


@pytest.fixture
def profile(tmp_path):
    """DNA with the consensus GATTACAGGC, and no statistics."""
    insert_lines = " 1.38629" * 4 + "\n 0.1 3.0 3.0 0.6 0.8 0.5 0.9\n"
    nodes = "".join(
        f"{node} "
        + " ".join("0.1" if base == consensus_base else "3.45" for base in "ACGT")
        + " - - - - -\n"
        + insert_lines
        for node, consensus_base in enumerate("GATTACAGGC", 1)
    )
    (tmp_path / "motif.hmm").write_text(
        "HMMER3/f [3.4]\nNAME motif\nLENG 10\nALPH DNA\nHMM A C G T\n"
        f" m->m m->i m->d i->m i->i d->m d->d\n{insert_lines}{nodes}//\n"
    )
    return tmp_path / "motif.hmm"


def test_a_motif_is_found_on_either_strand(profile):
    targets = ["ttttGATTACAGGCtt", "cccccccccccccccc", "aaGCCTGTAATCaaaa"]
    hits = vitgen.search(profile, iter(targets), min_bits=5)
    assert [(hit.target, hit.strand, hit.e_value) for hit in hits] == [
        (0, "+", None),
        (2, "-", None),
    ]
    (searcher,) = vitgen.load_profiles(profile)
    assert hits[0].bits == hits[1].bits == pytest.approx(searcher.score(targets[0]), abs=1e-3)
    assert [domain[:5] for domain in searcher.domains(targets[0])] == [(1, 10, 5, 14, "M" * 10)]
    assert [domain[:5] for domain in searcher.domains(targets[2], "-")] == [
        (1, 10, 12, 3, "M" * 10)
    ]


def test_errors_name_the_invalid_argument(profile):
    with pytest.raises(vitgen.Error, match="target 1"):
        vitgen.search(profile, ["ACGT", "AC?T"])
    with pytest.raises(vitgen.Error, match="list of sequences"):
        vitgen.search(profile, "ACGT")
    with pytest.raises(vitgen.Error, match="msv"):
        vitgen.load_profiles(profile, score="backward")
    with pytest.raises(vitgen.Error, match="invalid strand 'minus'"):
        vitgen.load_profiles(profile)[0].domains("ACGT", "minus")
    for name, value in (("min_bits", np.nan), ("database_size", np.inf), ("max_e_value", -1)):
        with pytest.raises(vitgen.Error, match=name):
            vitgen.search(profile, ["ACGT"], **{name: value})


def test_targets_of_every_type(profile):
    text = "ttttGATTACAGGCtt"
    (searcher,) = vitgen.load_profiles(profile)
    for target in (text.encode(), Seq(text), SeqRecord(Seq(text)), list(text), np.str_(text)):
        assert searcher.score(target) == searcher.score_batch([target])[0] == searcher.score(text)
        assert searcher.domains(target) == searcher.domains(text)
    for targets in ({"a": Seq(text)}, pd.Series({"a": text}), [SeqRecord(Seq(text), "a")]):
        assert [hit.target for hit in vitgen.search(profile, targets, min_bits=5)] == ["a"]
    for targets in (Seq(text), None, [None], [[0, 1]], pd.DataFrame({"acgt": [text]})):
        with pytest.raises(vitgen.Error, match=r"^targets"):
            searcher.search(targets)
    with pytest.raises(vitgen.Error, match="path has type int"):
        vitgen.load_profiles(5)


def test_a_target_with_no_alignment_is_not_a_hit(profile):
    assert {hit.target for hit in vitgen.search(profile, ["", "GATTACA"], min_bits=-np.inf)} == {1}


def test_scores_and_hits_match_hmmer(data_directory):
    targets = read_fasta(data_directory / "hmmer" / "tutorial.fa")
    exact = read_table(data_directory / "hmmer" / "f64" / "fn3__tutorial.tsv")
    for score, column in (("viterbi", "vit_bits"), ("msv", "msv_bits")):
        (searcher,) = vitgen.load_profiles(data_directory / "hmmer" / "fn3.hmm", score=score)
        expected = [float(exact[name][column]) for name in targets]
        np.testing.assert_allclose(searcher.score_batch(targets), expected, atol=2e-3)

    rows = read_table(data_directory / "hmmer" / "fn3__tutorial.tsv")
    e_values = {name: float(row["vit_P"]) * len(targets) for name, row in rows.items()}
    hits = vitgen.search(data_directory / "hmmer" / "fn3.hmm", targets, score="viterbi")
    expected = {name: e_value for name, e_value in e_values.items() if e_value <= 10}
    assert expected and {hit.target: hit.e_value for hit in hits} == pytest.approx(
        expected, rel=1e-2
    )


def test_hmmsearch_returns_hmmers_hits_for_files_and_for_sequences():
    hits = vitgen.hmmsearch(KNUCKLE, PROTEINS)
    assert [(hit.target, round(hit.bits, 1), len(hit.domains)) for hit in hits] == [
        ("two_knuckles", 68.7, 2),
        ("with_insertion", 28.0, 1),
    ]
    targets = read_fasta(PROTEINS)
    domain = hits[1].domains[0]
    assert (
        domain.aligned_target.upper()
        == targets["with_insertion"][domain.seq_from - 1 : domain.seq_to]
    )
    assert vitgen.hmmsearch(KNUCKLE, targets) == [hit._replace(description="") for hit in hits]
    assert [hit.target for hit in vitgen.hmmsearch(KNUCKLE, targets.values(), min_bits=50)] == [0]
    assert [hit.bits for hit in vitgen.search(KNUCKLE, targets)] == [hit.bits for hit in hits]
    assert vitgen.hmmsearch(KNUCKLE, []) == []


def test_hmmsearch_names_the_invalid_argument():
    for arguments, message in (
        ({"cutoffs": "ga"}, "no GA line"),
        ({"cutoffs": "all"}, "invalid cutoffs"),
        ({"domain_max_e_value": -1}, "domain_max_e_value"),
        ({"seed": 0}, "seed"),
    ):
        with pytest.raises(vitgen.Error, match=message):
            vitgen.hmmsearch(KNUCKLE, PROTEINS, **arguments)
    with pytest.raises(vitgen.Error, match="target 1"):
        vitgen.hmmsearch(KNUCKLE, ["ACD", "AC?D"])


@pytest.mark.parametrize("score", ["forward", "viterbi"])
def test_a_searcher_pickles(score):
    for path, targets in (
        (KNUCKLE, read_fasta(PROTEINS)),
        (EXAMPLES / "site.hmm", ["AGTTCCAAGTGGGACC"]),
    ):
        (searcher,) = vitgen.load_profiles(path, score=score, threads=1)
        hits = searcher.search(targets)
        assert hits and pickle.loads(pickle.dumps(searcher)).search(targets) == hits


@pytest.mark.parametrize("program", ["hmmsearch", "hmmscan"])
def test_biopython_parses_every_output(program, tmp_path):
    formats = {"-o": "hmmer3-text", "--tblout": "hmmer3-tab", "--domtblout": f"{program}3-domtab"}
    outputs = [
        argument for option, name in formats.items() for argument in (option, tmp_path / name)
    ]
    executable = Path(vitgen.__file__).parent / "bin" / "vitgen"
    subprocess.run([executable, program, *outputs, KNUCKLE, PROTEINS], check=True)
    for name in formats.values():
        hits = [hit for result in SearchIO.parse(tmp_path / name, name) for hit in result]
        assert [hit.bitscore for hit in hits] == [68.7, 28.0]
        if name != "hmmer3-tab":
            assert [len(hit.hsps) for hit in hits] == [2, 1]
