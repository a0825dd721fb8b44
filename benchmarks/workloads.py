"""Seeded models and inputs, sampled by the tests' generator and written in the input formats."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import PROGRAM_DIRECTORY, Context, capture_output

SYNTHESISE = PROGRAM_DIRECTORY / "synthesise"
FASTA_WIDTH = 80

Symbols = NDArray[np.uint32]


@dataclass(frozen=True)
class Model:
    path: Path

    @cached_property
    def json(self) -> Any:
        raw = self.path.read_bytes()
        return json.loads(gzip.decompress(raw) if self.path.suffix == ".gz" else raw)

    @property
    def state_count(self) -> int:
        return len(self.json["start"])

    @property
    def symbol_count(self) -> int:
        return len(self.json["alphabet"])

    @cached_property
    def edge_count(self) -> int:
        if "edges" in self.json:
            return len(self.json["edges"])
        return int(np.count_nonzero(self.get_table("transitions")))

    def get_table(self, key: str) -> NDArray[np.float64]:
        """Return the table `key` ("start", "transitions" or "emissions") as a dense array."""
        state_names = self.json["states"]
        if key == "transitions" and "edges" in self.json:
            state_indices = {name: index for index, name in enumerate(state_names)}
            matrix = np.zeros((len(state_names), len(state_names)))
            for source, target, probability in self.json["edges"]:
                matrix[state_indices.get(source, source), state_indices.get(target, target)] = (
                    probability
                )
            return matrix
        names = self.json["alphabet"] if key == "emissions" else state_names
        return np.array(
            [[r.get(n, 0.0) for n in names] if isinstance(r, dict) else r for r in self.json[key]],
            dtype=float,
        )


@dataclass(frozen=True)
class Input:
    path: Path
    sequences: list[Symbols]

    @property
    def step_count(self) -> int:
        return sum(map(len, self.sequences))


def create_random_model(
    context: Context, shape: str, state_count: int, symbol_count: int = 4, order: str = "natural"
) -> Model:
    """Write a random model. `order` is "natural" or "shuffled"."""
    path = context.create_temporary_path(".json")
    path.write_bytes(
        capture_output(
            SYNTHESISE, "model", context.generate_seed(), shape, state_count, symbol_count, order
        )
    )
    return Model(path)


def sample_sequences(context: Context, model: Model, lengths: Sequence[int]) -> list[Symbols]:
    lengths_path = context.create_temporary_path(".lengths")
    lengths_path.write_text(" ".join(map(str, lengths)))
    raw = capture_output(SYNTHESISE, "symbols", context.generate_seed(), model.path, lengths_path)
    return np.split(np.frombuffer(raw, dtype=np.uint32), np.cumsum(lengths)[:-1])


def format_fasta_lines(letters: NDArray[np.uint8]) -> bytes:
    full_lines_length = len(letters) // FASTA_WIDTH * FASTA_WIDTH
    lines = np.full((full_lines_length // FASTA_WIDTH, FASTA_WIDTH + 1), ord("\n"), dtype=np.uint8)
    lines[:, :FASTA_WIDTH] = letters[:full_lines_length].reshape(-1, FASTA_WIDTH)
    return lines.tobytes() + letters[full_lines_length:].tobytes() + b"\n"


def write_sequences(
    context: Context, model: Model, sequences: list[Symbols], repeat_count: int = 1
) -> Input:
    """Write FASTA if every symbol is one character, else text.

    Each sequence is written as `repeat_count` concatenated copies of itself.
    """
    names = model.json["alphabet"]
    if any(len(name) != 1 for name in names):
        path = context.create_temporary_path(".txt")
        symbol_names = np.array(names, dtype=object)
        path.write_text(
            "".join(" ".join([*symbol_names[s]] * repeat_count) + "\n" for s in sequences)
        )
        return Input(path, sequences)
    path = context.create_temporary_path(".fa")
    letters = np.frombuffer("".join(names).encode(), dtype=np.uint8)
    with path.open("wb") as file:
        for index, symbols in enumerate(sequences):
            file.write(b">%d\n" % index)
            file.writelines([format_fasta_lines(letters[symbols])] * repeat_count)
    return Input(path, sequences)


def create_random_input(context: Context, model: Model, lengths: Sequence[int]) -> Input:
    return write_sequences(context, model, sample_sequences(context, model, lengths))


def create_uniform_batch(context: Context, model: Model, edge_visit_count: float = 2e9) -> Input:
    """Create sequences of equal length (200 to 10,000), totalling about `edge_visit_count`."""
    sequence_count = 256 if model.edge_count < 10**5 else 64
    length = int(np.clip(edge_visit_count / model.edge_count / sequence_count, 200, 10_000))
    return create_random_input(context, model, [length] * sequence_count)


def sample_skewed_lengths(context: Context, step_count: int) -> list[int]:
    """Sample log-normal lengths, as of proteins or contigs; max is about 100 times the median."""
    lengths: list[int] = []
    while step_count > 0:
        lengths.append(min(step_count, 1 + int(context.rng.lognormvariate(5, 1.4))))
        step_count -= lengths[-1]
    return lengths


def take_prefix(sequences: list[Symbols], step_count: int) -> list[Symbols]:
    """Return the first `step_count` steps, for a peer that is too slow for the whole input."""
    prefixes = []
    for symbols in sequences:
        if step_count > 0:
            prefixes.append(symbols[:step_count])
        step_count -= len(symbols)
    return prefixes
