"""A compiler for hidden Markov models. Start with `help(vitgen.compile)`."""

# ruff: noqa: E402

import importlib
import os
from types import ModuleType

# With OMP_PROC_BIND or OMP_PLACES, loading libgomp binds this thread to one CPU. The interpreter's
# other threads and its child processes would inherit that, so the affinity is restored.
_affinity = os.sched_getaffinity(0)
try:
    from vitgen._core import Error, __version__
except ImportError as error:
    raise ImportError(f"cannot load vitgen._core: {error}; install the missing library") from error
finally:
    if os.sched_getaffinity(0) != _affinity:
        os.sched_setaffinity(0, _affinity)

from vitgen._compile import compile
from vitgen._decoder import Decoder
from vitgen._hmmsearch import HmmerDomain, HmmerHit, hmmsearch
from vitgen._librosa import viterbi
from vitgen._paths import Paths, Posteriors
from vitgen._search import Domain, Hit, Searcher, load_profiles, search

__all__ = [
    "Decoder",
    "Domain",
    "Error",
    "Hit",
    "HmmerDomain",
    "HmmerHit",
    "Paths",
    "Posteriors",
    "Searcher",
    "__version__",
    "compile",
    "hmmsearch",
    "load_profiles",
    "search",
    "viterbi",
]


def __getattr__(name: str) -> ModuleType:
    # PySpark is optional and slow to import, so `vitgen.spark` is imported on first use.
    if name == "spark":
        return importlib.import_module("vitgen.spark")
    raise AttributeError(f"module 'vitgen' has no attribute {name!r}")
