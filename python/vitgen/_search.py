"""Search with HMMER3 profiles."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from vitgen import _core
from vitgen._arrays import convert_to_path, is_real_number
from vitgen._core import Error
from vitgen._inputs import convert_named_texts, convert_to_text
from vitgen._options import EngineOptions, check_option_names

Score = Literal["forward", "viterbi", "msv", "ssv"]
Strand = Literal["+", "-"]
#: A str, bytes, or a Biopython Seq or SeqRecord.
Target = str | bytes | Any
Targets = Iterable[Target] | Mapping[Any, Target]


class Hit(NamedTuple):
    """A target that met the threshold. P and E are None for a profile without statistics."""

    profile: str
    #: The target's name, or its index if it has none.
    target: str | int
    strand: Strand
    bits: float
    p_value: float | None
    e_value: float | None
    #: The profile's accession, if it has one.
    accession: str | None = None


class Domain(NamedTuple):
    """A local alignment, in 1-based inclusive coordinates. `states` is M, I or D per column."""

    hmm_from: int
    hmm_to: int
    seq_from: int
    seq_to: int
    states: str
    #: For the Forward score: the domain's own score, and the envelope over which that sums.
    bits: float | None = None
    env_from: int | None = None
    env_to: int | None = None


def create_threshold(prefix: str, max_e_value: Any, min_bits: Any) -> _core.HitThreshold:
    """Validate the arguments named `prefix` + max_e_value and `prefix` + min_bits."""
    if not (is_real_number(max_e_value) and max_e_value >= 0):
        raise Error(f"{prefix}max_e_value is {max_e_value!r}; expected a number of at least 0")
    if min_bits is not None and (not is_real_number(min_bits) or math.isnan(min_bits)):
        raise Error(f"{prefix}min_bits is {min_bits!r}; expected a number")
    return _core.HitThreshold(False, min_bits, max_e_value)


def check_database_size(database_size: Any) -> None:
    if database_size is not None and not (
        is_real_number(database_size) and 0 < database_size < math.inf
    ):
        raise Error(f"database_size is {database_size!r}; expected a finite number above 0")


class Searcher:
    """Scores targets against one profile; see `load_profiles`. It is thread-safe and pickles."""

    def __init__(self, profile: _core.Profile, score: Score, options: EngineOptions) -> None:
        if not isinstance(score, str) or score not in _core.Scoring.__members__:
            raise Error(f"invalid score {score!r}; expected one of forward, viterbi, msv, ssv")
        self.name = profile.name
        self.accession = profile.accession or None
        self.nodes = profile.node_count
        self._native = _core.Searcher(profile, _core.Scoring[score], **check_option_names(options))
        self._arguments = (profile, score, options)
        self._is_forward = score == "forward"

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, self._arguments

    def __repr__(self) -> str:
        return f"<vitgen.Searcher for {self.name}, of {self.nodes} nodes>"

    def score(self, target: Target) -> float:
        """Return the bit score of `target`, on the given strand only and without filters."""
        return self._native.score([convert_to_text("target", target)])[0]

    def score_batch(self, targets: Targets) -> NDArray[np.float64]:
        """Apply `score` to each of `targets`."""
        return np.array(self._native.score(convert_named_texts("targets", targets)[1]))

    def domains(self, target: Target, strand: Strand = "+") -> list[Domain]:
        """Return the domains of `target`, in the order of the strand."""
        if strand not in ("+", "-"):
            raise Error(f"invalid strand {strand!r}; expected '+' or '-'")
        text = convert_to_text("target", target)
        return [
            Domain(
                domain.hmm_from,
                domain.hmm_to,
                domain.seq_from,
                domain.seq_to,
                domain.states,
                *((domain.bits, domain.env_from, domain.env_to) if self._is_forward else ()),
            )
            for domain in self._native.find_domains(text, strand == "-")
        ]

    def search(
        self,
        targets: Targets,
        *,
        max_e_value: float = 10,
        min_bits: float | None = None,
        database_size: float | None = None,
        filter: bool | None = None,
    ) -> list[Hit]:
        """Return the hits in the order of `targets`, on both strands of DNA or RNA.

        `min_bits` replaces `max_e_value` as the threshold. `database_size` is the number of
        comparisons that E-values assume. `filter` is many times faster and may lose weak hits; by
        default it is on for the Forward score only.
        """
        names, texts = convert_named_texts("targets", targets)
        return self._search_texts(names, texts, max_e_value, min_bits, database_size, filter)

    def _search_texts(
        self,
        names: Sequence[Any],
        texts: list[str],
        max_e_value: float,
        min_bits: float | None,
        database_size: float | None,
        use_filter: bool | None,
    ) -> list[Hit]:
        threshold = create_threshold("", max_e_value, min_bits)
        check_database_size(database_size)
        uses_filters = self._is_forward if use_filter is None else bool(use_filter)
        hits = self._native.search(texts, threshold, database_size, uses_filters, self._is_forward)
        return [
            Hit(
                self.name,
                names[index],
                "-" if is_minus else "+",
                bits,
                p_value,
                e_value,
                self.accession,
            )
            for index, is_minus, bits, p_value, e_value in hits
        ]


def load_profiles(
    path: str | os.PathLike[str], *, score: Score = "forward", **options: Unpack[EngineOptions]
) -> list[Searcher]:
    """Return a Searcher for each profile of a HMMER3 file."""
    profiles = _core.read_profiles(convert_to_path("path", path))
    return [Searcher(profile, score, options) for profile in profiles]


def search(
    path: str | os.PathLike[str],
    targets: Targets,
    *,
    score: Score = "forward",
    max_e_value: float = 10,
    min_bits: float | None = None,
    database_size: float | None = None,
    filter: bool | None = None,
    **options: Unpack[EngineOptions],
) -> list[Hit]:
    """Apply `Searcher.search` for each profile of a HMMER3 file, in order."""
    names, texts = convert_named_texts("targets", targets)
    return [
        hit
        for profile in _core.read_profiles(convert_to_path("path", path))
        for hit in Searcher(profile, score, options)._search_texts(
            names, texts, max_e_value, min_bits, database_size, filter
        )
    ]
