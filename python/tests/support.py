"""A float64 reference Viterbi in NumPy, the error bound, and small models."""

import contextlib
import doctest
import gzip
import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import vitgen

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLE = Path(vitgen.__file__).parent / "bin" / "vitgen"

WEATHER = {
    "states": ["Rainy", "Sunny"],
    "alphabet": ["walk", "shop", "clean"],
    "start": [0.6, 0.4],
    "transitions": [[0.7, 0.3], [0.4, 0.6]],
    "emissions": [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
}
DNA = {
    "alphabet": "ACGT",
    "start": [0.5, 0.5],
    "transitions": [[0.9, 0.1], [0.2, 0.8]],
    "emissions": [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]],
}


def compute_log(values):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, dtype=float))


@dataclass
class ReferenceModel:
    start: np.ndarray
    transitions: np.ndarray
    emissions: np.ndarray | None = None
    end: np.ndarray | None = None

    def compile(self, **options):
        return vitgen.compile(**vars(self), **options)

    def compute_scores(self, sequence):
        if self.emissions is None:
            return np.asarray(sequence, dtype=float)
        return compute_log(self.emissions[:, sequence].T)

    def compute_end_scores(self):
        return np.zeros(len(self.start)) if self.end is None else compute_log(self.end)

    def compute_best_log_prob(self, sequence):
        scores, edges = self.compute_scores(sequence), compute_log(self.transitions)
        row = compute_log(self.start) + scores[0]
        for step in scores[1:]:
            row = (row[:, None] + edges).max(axis=0) + step
        return (row + self.compute_end_scores()).max()

    def compute_path_terms(self, sequence, path):
        path = np.asarray(path)
        if self.emissions is None:
            emitted = np.asarray(sequence, dtype=float)[np.arange(len(path)), path]
        else:
            emitted = compute_log(self.emissions[path, sequence])
        ends = [compute_log(self.start[path[0]]), self.compute_end_scores()[path[-1]]]
        return np.concatenate([ends, emitted, compute_log(self.transitions[path[:-1], path[1:]])])

    def check_result(self, sequence, log_prob, path, expected=None):
        """Asserts the documented error bound. `expected` is the exact log-probability."""
        if expected is None:
            expected = self.compute_best_log_prob(sequence)
        if expected == -np.inf:
            assert log_prob == expected and len(path) == 0
            return
        assert len(path) == len(sequence)
        terms = self.compute_path_terms(sequence, path)
        magnitude = np.abs(terms).sum()
        assert np.isfinite(magnitude)
        assert abs(log_prob - expected) <= 2e-6 * magnitude + 1e-4
        assert abs(terms.sum() - expected) <= 1e-7 * magnitude + 1e-3


def create_random_model(rng, state_count, symbol_count=None):
    def sample_rows(row_count, column_count):
        return rng.dirichlet(np.ones(column_count), row_count)

    return ReferenceModel(
        sample_rows(1, state_count)[0],
        sample_rows(state_count, state_count),
        sample_rows(state_count, symbol_count) if symbol_count else None,
    )


def read_reference_model(path):
    """Reads a JSON model whose tables are lists."""
    model = json.loads(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_text()
    )
    state_count = len(model["start"])
    indices = {name: index for index, name in enumerate(model["states"])}
    transitions = np.array(model.get("transitions", np.zeros((state_count, state_count))))
    for source, target, probability in model.get("edges", []):
        transitions[indices.get(source, source), indices.get(target, target)] = probability
    optional_tables = {key: np.array(model[key]) for key in ("emissions", "end") if key in model}
    return ReferenceModel(np.array(model["start"]), transitions, **optional_tables)


def run_doctests(page, **names):
    """Runs the Python examples of a page under docs/, and returns their count."""
    text = (ROOT / "docs" / page).read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(text, names, page, None, 0)
    with contextlib.chdir(ROOT):
        failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert failed == 0
    return attempted


def run_python(source, timeout=120):
    """Runs `source` in a new process, which must succeed, and returns its standard output."""
    command = [sys.executable, "-c", textwrap.dedent(source)]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=timeout
    ).stdout
