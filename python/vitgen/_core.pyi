import enum
import os
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

__version__: str

_Element = TypeVar("_Element", bound=np.generic)
# The log-likelihoods, the flattened results of all steps, and each sequence's first step.
_StepResults: TypeAlias = tuple[NDArray[np.float64], NDArray[_Element], NDArray[np.int64]]

class Error(ValueError): ...

def compute_fingerprint(values: NDArray[Any], /) -> str: ...

class Model:
    states: list[str]
    labels: list[str]
    alphabet: list[str]
    features: list[str]
    feature_count: int
    score_column: list[int]
    def __init__(self, fields: tuple[Any, ...], /) -> None: ...
    def create_warnings(self) -> list[str]: ...

def read_model(path: str | os.PathLike[str], /) -> tuple[Model, list[str]]: ...
def parse_model(text: str, /) -> tuple[Model, list[str]]: ...

class Decoder:
    reads_integers_as_indices: bool
    def __init__(self, model: Model, converter: object, options: dict[str, Any], /) -> None: ...
    def encode(self, text: object, /) -> NDArray[np.uint32]: ...
    def score(self, sequence: object, /) -> float: ...
    def decode(self, sequence: object, /) -> tuple[float, NDArray[np.int32]]: ...
    def costs(self, sequence: object, /) -> NDArray[np.float64]: ...
    def find_impossible_step(self, sequence: object, /) -> int | None: ...
    def score_batch(self, sequences: object, lengths: object) -> NDArray[np.float64]: ...
    def decode_batch(
        self, sequences: object, lengths: object
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...

    # A call for one sequence returns the results of a batch of one.
    def compute_log_likelihood(self, sequence: object, /) -> NDArray[np.float64]: ...
    def compute_log_likelihood_batch(
        self, sequences: object, lengths: object, /
    ) -> NDArray[np.float64]: ...
    def compute_posteriors(self, sequence: object, /) -> _StepResults[np.float64]: ...
    def compute_posteriors_batch(
        self, sequences: object, lengths: object, /
    ) -> _StepResults[np.float64]: ...
    def decode_posterior(self, sequence: object, /) -> _StepResults[np.int32]: ...
    def decode_posterior_batch(
        self, sequences: object, lengths: object, /
    ) -> _StepResults[np.int32]: ...
    # For device arrays. `input` and `output` are DLPack capsules.
    def run_on_device(
        self,
        input: object,
        lengths: NDArray[np.int64],
        is_padded: bool,
        is_sum_product: bool,
        output: object | None,
        /,
    ) -> NDArray[np.float64]: ...

    # For Spark. Packed steps are validated observations, in the layout that kernels read.
    step_bytes: int
    def pack_sequences(
        self, sequences: Sequence[object], names: Sequence[str], offsets: Sequence[int], /
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
    def read_fasta(
        self, text: bytes, source: str, first_record_index: int, /
    ) -> tuple[list[str], NDArray[np.uint8], NDArray[np.int64]]: ...
    def decode_packed_steps(
        self, steps: NDArray[np.uint8], lengths: NDArray[np.int64], /
    ) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...
    def map_chunk(self, steps: NDArray[np.uint8], is_first: bool, /) -> bytes: ...
    def connect_chunks(self, transfers: Sequence[bytes], /) -> tuple[float, list[int]]: ...
    def trace_chunk(
        self, steps: NDArray[np.uint8], previous_state: int, final_state: int, /
    ) -> NDArray[np.int32]: ...
    def format_bed_rows(
        self,
        names: Sequence[str],
        states: NDArray[np.int32],
        offsets: NDArray[np.int64],
        steps: NDArray[np.uint8] | None,
        /,
    ) -> bytes: ...
    gap_context_length: int
    def format_bed_chunk(
        self,
        name: str,
        states: NDArray[np.int32],
        steps: NDArray[np.uint8] | None,
        location: tuple[int, int, bool],
        context: tuple[bytes, bytes],
        /,
    ) -> tuple[bytes, bytes, bytes]: ...

class RecordBlockReader:
    def __init__(self, decoder: Decoder, path: str, first_record_index: int, /) -> None: ...
    def read_block(
        self, capacity: int, /
    ) -> tuple[list[str], NDArray[np.uint8], NDArray[np.int64], bool]: ...

class Scoring(enum.Enum):
    forward = 0
    viterbi = 1
    msv = 2
    ssv = 3

class CutoffKind(enum.Enum):
    ga = 0
    tc = 1
    nc = 2

class Profile:
    name: str
    accession: str
    node_count: int

class HitThreshold:
    def __init__(self, accepts_all: bool, min_bits: float | None, max_e_value: float) -> None: ...

class Domain:
    hmm_from: int
    hmm_to: int
    seq_from: int
    seq_to: int
    states: str
    bits: float
    bias: float
    env_from: int
    env_to: int
    accuracy: float
    posteriors: str

class Searcher:
    def __init__(self, profile: Profile, scoring: Scoring, /, **options: object) -> None: ...
    def score(self, targets: Sequence[str], /) -> list[float]: ...
    def search(
        self,
        targets: Sequence[str],
        threshold: HitThreshold,
        database_size: float | None,
        uses_filters: bool,
        requires_domain: bool,
        /,
    ) -> list[tuple[int, bool, float, float | None, float | None]]: ...
    def find_domains(self, target: str, is_minus_strand: bool, /) -> list[Domain]: ...

def run_hmmsearch(
    profile_path: str | os.PathLike[str],
    targets: Sequence[str] | os.PathLike[str],
    thresholds: Sequence[HitThreshold],
    cutoffs: CutoffKind | None,
    database_size: float | None,
    uses_filters: bool,
    seed: int,
    options: dict[str, object],
    /,
) -> list[Any]: ...
def read_profiles(path: str | os.PathLike[str], /) -> list[Profile]: ...
