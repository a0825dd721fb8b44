"""The hits and domains of HMMER's hmmsearch."""

from __future__ import annotations

import numbers
import os
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack

from vitgen import _core
from vitgen._arrays import convert_to_path
from vitgen._core import Error
from vitgen._inputs import convert_named_texts
from vitgen._options import EngineOptions, check_option_names
from vitgen._search import Targets, check_database_size, create_threshold


class HmmerDomain(NamedTuple):
    """A row of hmmsearch's table of domains, with its alignment. Coordinates are 1-based."""

    bits: float
    bias: float
    #: The E-value for the number of reported targets, and for all the targets.
    c_e_value: float
    i_e_value: float
    is_included: bool
    hmm_from: int
    hmm_to: int
    seq_from: int
    seq_to: int
    env_from: int
    env_to: int
    accuracy: float
    #: The consensus, residues and posteriors of the alignment, with a character for each column.
    aligned_profile: str
    aligned_target: str
    posteriors: str


class HmmerHit(NamedTuple):
    """A row of hmmsearch's table of hits, with its reported domains."""

    profile: str
    accession: str | None
    #: The target's name, or its index if it has none.
    target: Any
    #: The rest of the target's header, if it came from a file.
    description: str
    length: int
    bits: float
    bias: float
    e_value: float
    is_included: bool
    domains: tuple[HmmerDomain, ...]


def hmmsearch(
    profiles: str | os.PathLike[str],
    targets: Targets | str | os.PathLike[str],
    *,
    max_e_value: float = 10,
    min_bits: float | None = None,
    domain_max_e_value: float = 10,
    domain_min_bits: float | None = None,
    inclusion_max_e_value: float = 0.01,
    inclusion_min_bits: float | None = None,
    domain_inclusion_max_e_value: float = 0.01,
    domain_inclusion_min_bits: float | None = None,
    cutoffs: Literal["ga", "tc", "nc"] | None = None,
    database_size: float | None = None,
    filter: bool = True,
    seed: int = 42,
    **options: Unpack[EngineOptions],
) -> list[HmmerHit]:
    """Return what `vitgen hmmsearch` reports: by profile, and the best hit first.

    `profiles` is a HMMER3 file, and `targets` is a FASTA file or a collection of sequences. The
    four pairs of thresholds are -E and -T, --domE and --domT, --incE and --incT, and --incdomE and
    --incdomT. `cutoffs` replaces them by each profile's own. `database_size` is -Z, and
    `filter=False` is --max.
    """
    thresholds = [
        create_threshold("", max_e_value, min_bits),
        create_threshold("domain_", domain_max_e_value, domain_min_bits),
        create_threshold("inclusion_", inclusion_max_e_value, inclusion_min_bits),
        create_threshold(
            "domain_inclusion_", domain_inclusion_max_e_value, domain_inclusion_min_bits
        ),
    ]
    check_database_size(database_size)
    if cutoffs not in (None, *_core.CutoffKind.__members__):
        raise Error(f"invalid cutoffs {cutoffs!r}; expected one of ga, tc, nc")
    if not (isinstance(seed, numbers.Integral) and 0 < seed < 2**32):
        raise Error(f"seed is {seed!r}; expected an integer from 1 to {2**32 - 1}")
    source: Path | list[str]
    if isinstance(targets, str | os.PathLike):
        names, source = None, Path(convert_to_path("targets", targets))
    else:
        names, source = convert_named_texts("targets", targets)
    rows = _core.run_hmmsearch(
        convert_to_path("profiles", profiles),
        source,
        thresholds,
        None if cutoffs is None else _core.CutoffKind[cutoffs],
        database_size,
        bool(filter),
        int(seed),
        dict(check_option_names(options)),
    )
    return [
        hit._replace(
            target=hit.target if names is None else names[hit.target],
            domains=tuple(map(HmmerDomain._make, hit.domains)),
        )
        for hit in map(HmmerHit._make, rows)
    ]
