"""Threads, signals, other processes and other libraries."""

import importlib.util
import os
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import create_random_model, run_python

PRELUDE = """
        import numpy as np, vitgen
        rng = np.random.default_rng(1)
        def create_decoder(state_count, **options):
            rows = rng.dirichlet(np.ones(state_count), state_count)
            emissions = rng.dirichlet(np.ones(4), state_count)
            return vitgen.compile(start=rows[0], transitions=rows, emissions=emissions, **options)
"""


def test_threads_share_a_decoder():
    rng = np.random.default_rng(1)
    model = create_random_model(rng, 12, 5)
    decoder = model.compile()
    sequences = [rng.integers(5, size=200) for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for sequence, result in zip(sequences, pool.map(decoder.decode, sequences), strict=True):
            model.check_result(sequence, *result)


@pytest.mark.parametrize(
    "call",
    [
        lambda decoder, sequence: decoder.score(sequence),
        lambda decoder, sequence: decoder._native.map_chunk(sequence, True),
        lambda decoder, sequence: decoder._native.trace_chunk(sequence, 0, 0),
    ],
    ids=["score", "map_chunk", "trace_chunk"],
)
def test_other_threads_run_during(call):
    decoder = create_random_model(np.random.default_rng(2), 128, 4).compile(
        threads=1, engine="generic"
    )
    sequence = np.ones(300_000, np.uint8)
    bounds = []

    def run_job():
        bounds.append(time.perf_counter())
        call(decoder, sequence)
        bounds.append(time.perf_counter())

    worker, timestamps = threading.Thread(target=run_job), []
    worker.start()
    while worker.is_alive():
        timestamps.append(time.perf_counter())
        time.sleep(0.001)
    margin = (bounds[1] - bounds[0]) / 3
    assert any(bounds[0] + margin < timestamp < bounds[1] - margin for timestamp in timestamps)


@pytest.mark.parametrize(
    "job",
    [
        "decoder.score(np.broadcast_to(np.uint8(1), 10**12))",
        "decoder.score_batch([np.zeros(10**5, np.uint8)] * 10**5)",
        "decoder.score_batch([np.zeros(3000, np.uint8)] * 10**6)",
    ],
)
def test_ctrl_c_cancels_a_long_job_and_the_decoder_remains_usable(job):
    output = run_python(
        f"""{PRELUDE}
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        decoder = create_decoder(256)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {job}
        except KeyboardInterrupt:
            print("stopped", len(decoder.decode([0, 1])[1]))
        """,
        timeout=60,
    )
    assert output == "stopped 2\n"


def test_ctrl_c_promptly_cancels_planning_and_decoding_of_a_large_dense_model():
    # The calling thread's CPU time does not depend on the load of the machine.
    output = run_python(f"""{PRELUDE}
        import signal, time
        decoder = create_decoder(3000, engine="generic")
        check_times = [time.thread_time()]
        def handle_alarm(*_):
            check_times.append(time.thread_time())
            if check_times[-1] > check_times[0] + 5:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, signal.SIG_IGN)
                raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, handle_alarm)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        try:
            decoder.decode(rng.integers(4, size=100_000))
        except KeyboardInterrupt:
            print(np.diff([*check_times, time.thread_time()]).max())
    """)
    assert float(output) < 0.5


@pytest.mark.parametrize("variable", ["OMP_PROC_BIND=true", "OMP_PLACES=cores"])
def test_openmp_binding_does_not_pin_the_interpreter(variable, monkeypatch):
    monkeypatch.setenv(*variable.split("="))
    output = run_python(f"""{PRELUDE}
        import os
        create_decoder(8, threads=2).score_batch(np.zeros((200, 5000), np.uint8))
        print(sorted(os.sched_getaffinity(0)))
    """)
    assert output == f"{sorted(os.sched_getaffinity(0))}\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_decode_after_the_parent_used_threads_and_the_compiler(method):
    output = run_python(f"""{PRELUDE}
        import multiprocessing
        decoder = create_decoder(16, threads=2, engine="generated")
        batches = rng.integers(4, size=(3, 200, 5000), dtype=np.uint8)
        expected = [decoder.score_batch(batch) for batch in batches]
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            print(np.array_equal(pool.map(decoder.score_batch, batches), expected))
    """)
    assert output == "True\n"


LIBRARY_CHECKS = {
    "numba": "numba.njit(lambda x: x + 1)(1) == 2",
    # Like PyTorch, which is too large to install for every run, it brings its own OpenMP library.
    "sklearn.cluster": "sklearn.cluster.KMeans(2).fit([[0], [0], [9]]).inertia_ == 0",
    "torch": "(torch.ones(600, 600) @ torch.ones(600, 600)).sum() == 600**3",
}


@pytest.mark.parametrize("library", LIBRARY_CHECKS)
@pytest.mark.parametrize("is_imported_first", [True, False])
def test_the_module_shares_a_process_with(library, is_imported_first, tmp_path, monkeypatch):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"{library} is not installed")
    monkeypatch.setenv("VITGEN_CACHE", str(tmp_path))
    library_check = f"import {library}; assert {LIBRARY_CHECKS[library]}"
    output = run_python(f"""
        {library_check if is_imported_first else ""}{PRELUDE}
        batch = rng.integers(4, size=(200, 5000), dtype=np.uint8)
        decoder = create_decoder(8, threads=2, engine="generated")
        expected = decoder.score_batch(batch)
        {library_check}
        create_decoder(9, engine="generated").score_batch(batch)
        print(np.array_equal(decoder.score_batch(batch), expected))
    """)
    assert output == "True\n"


def find_oldest_libstdcxx():
    libraries = [
        path
        for pattern in ("lib*/", "lib/*/")
        for path in Path("/usr").glob(f"{pattern}libstdc++.so.6.0.*")
        if re.fullmatch(r"\.\d+", path.suffix) and path.parent.name != "lib32"
    ]
    return min(libraries, key=lambda path: int(path.suffix[1:]), default=None)


def test_the_module_works_after_an_older_libstdcxx_is_loaded(tmp_path, monkeypatch):
    if (library := find_oldest_libstdcxx()) is None:
        pytest.skip("libstdc++ is not installed under /usr")
    monkeypatch.setenv("VITGEN_CACHE", str(tmp_path))
    output = run_python(f"""
        import ctypes
        ctypes.CDLL("{library}", ctypes.RTLD_GLOBAL){PRELUDE}
        decoder = create_decoder(8, threads=2, engine="generated")
        print(decoder.decode_batch(rng.integers(4, size=(200, 5000)))[1].concatenated.size)
        try:
            decoder.decode([4])
        except vitgen.Error:
            print("raised")
        print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libstdc++" in line}})
    """)
    assert output.split() == ["1000000", "raised", str(library.resolve())]
