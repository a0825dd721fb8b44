"""Times librosa 1.x and torbi, where installed, on the arrays in an .npz file, and prints JSON.

It is a separate script because librosa 1.x requires Python 3.12, and Debian 12 has 3.11.
"""

import json
import statistics
import sys
import timeit
from collections.abc import Callable
from importlib import metadata, util
from typing import Any

import numpy as np


def create_librosa_call(prob: Any, transition: Any, start: Any) -> Callable[[], Any]:
    import librosa

    min_probability = transition[transition > 0].min() * 0.999
    options: dict[str, Any] = {"p_init": start, "transition_min_prob": min_probability}
    return lambda: librosa.sequence.viterbi(prob, transition, **options)


def create_torbi_call(prob: Any, transition: Any, start: Any) -> Callable[[], Any]:
    import torbi
    import torch

    torch.set_num_threads(1)
    # torbi's transition matrix has one row per target state, and it takes float32 logarithms.
    observations, matrix, initial = (
        torch.tensor(np.ascontiguousarray(values)).log().float()
        for values in (prob.T[np.newaxis], transition.T, start)
    )
    frames = torch.tensor([prob.shape[1]], dtype=torch.int32)
    return lambda: torbi.viterbi.decode(observations, frames, matrix, initial, 1)[0]


def main() -> None:
    prob, transition, start = (np.load(sys.argv[1])[key] for key in ("prob", "transition", "start"))
    results = {}
    for name, make_call in {"librosa": create_librosa_call, "torbi": create_torbi_call}.items():
        if util.find_spec(name) is None or metadata.version(name).startswith("0."):
            print(
                f"{name} 1.x is not installed; set VITGEN_PEER_PYTHON to a Python that has it",
                file=sys.stderr,
            )
            continue
        call = make_call(prob, transition, start)
        path = np.asarray(call())
        terms = [start[path[:1]], transition[path[:-1], path[1:]], prob[path, np.arange(len(path))]]
        seconds = statistics.median(timeit.repeat(call, number=1, repeat=3))
        results[f"{name} {metadata.version(name)}"] = seconds, np.log(np.concatenate(terms)).sum()
    print(json.dumps(results))


if __name__ == "__main__":
    main()
