"""The example programs, and the code in the manual."""

import runpy
import subprocess
import sys

import librosa
import numpy as np
from support import ROOT, run_doctests

EXAMPLES = ROOT / "python" / "examples"
TAGGED_SENTENCES = [
    "the/DET dogs/NOUN bark/VERB",
    "the/DET bark/NOUN peels/VERB",
    "a/DET cat/NOUN sleeps/VERB",
    "the/DET dogs/NOUN see/VERB a/DET fox/NOUN",
]


def test_the_tagger_uses_context_for_ambiguous_and_unknown_words(tmp_path):
    blocks = [
        "# text\n"
        + "".join(
            "{}\t{}\t_\t{}\t_\n".format(token_id, *token.split("/"))
            for token_id, token in enumerate(sentence.split(), 1)
        )
        for sentence in TAGGED_SENTENCES
    ]
    (tmp_path / "train.conllu").write_text("\n".join(blocks))
    output = subprocess.check_output(
        [sys.executable, EXAMPLES / "tag.py", tmp_path / "train.conllu"],
        input="The seals bark\n\na bark cracks\n",
        text=True,
    )
    assert output == "The/DET seals/NOUN bark/VERB\n\na/DET bark/NOUN cracks/VERB\n"


def test_the_pitch_tracker_finds_the_notes_and_draws_them(tmp_path):
    example = runpy.run_path(EXAMPLES / "pitch.py")
    signal = example["synthesize_melody"]()
    frequencies = example["track_pitch"](signal)
    note_frequencies = frequencies[librosa.time_to_frames(np.arange(5) / 2 + 0.25)]
    np.testing.assert_allclose(note_frequencies, [220, 277.2, np.nan, 329.6, 440], rtol=0.02)
    example["plot_pitch"](signal, frequencies, tmp_path / "pitch.svg")
    assert "pYIN pitch" in (tmp_path / "pitch.svg").read_text()


def test_the_examples_in_the_manual():
    assert run_doctests("python.md") > 10
