"""The speed of reading tables, measured as whole `vitgen decode` processes on one thread."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    VITGEN,
    Context,
    Measurement,
    UnavailableError,
    measure_median_seconds,
    measure_process_usage,
)

try:
    import pandas as pd
    from pyarrow import csv
except ImportError as error:
    raise UnavailableError("pandas and PyArrow are not installed") from error

STATE_COUNT = 4
MIN_MEGABYTES_PER_SECOND = 200


def write_model(context: Context, reads_symbols: bool) -> Path:
    rng = np.random.default_rng(context.generate_seed())
    model = {
        "start": [1 / STATE_COUNT] * STATE_COUNT,
        "transitions": rng.dirichlet(np.ones(STATE_COUNT), STATE_COUNT).tolist(),
    }
    if reads_symbols:
        model["emissions"] = rng.dirichlet(np.ones(6), STATE_COUNT).tolist()
    path = context.create_temporary_path(".json")
    path.write_text(json.dumps(model))
    return path


def read_with_pyarrow(path: Path, delimiter: str, decimal_mark: str) -> None:
    csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(decimal_point=decimal_mark),
    )


def run_suite(context: Context) -> Iterator[Measurement]:
    pd.set_option("mode.max_threads", 1)
    rng = np.random.default_rng(context.generate_seed())
    row_count = 50_000
    repeat_count = 10 if context.quick else 40
    scores = pd.DataFrame(rng.normal(-3, 1, (row_count, STATE_COUNT)), columns=list("abcd"))
    rolls = pd.DataFrame(
        {"game": np.arange(row_count) // 1000, "roll": rng.integers(6, size=row_count)}
    )
    # Each case has a function that formats the table, its dialect, and vitgen's options.
    cases: dict[str, tuple[Callable[..., str], str, list[str]]] = {
        "float64": (partial(scores.to_csv, index=False), ",.", []),
        "rounded": (partial(scores.round(3).to_csv, index=False), "\t.", []),
        "decimal-commas": (partial(scores.round(6).to_csv, index=False), ";,", []),
        "quoted-index": (partial(scores.rename(index=str).to_csv, quoting=2), ",.", []),
        "symbols": (rolls.to_csv, ",.", ["--columns", "roll", "--group-by", "game"]),
    }
    for name in context.select_values("table", list(cases)):
        format_table, dialect, options = cases[name]
        delimiter, decimal_mark = dialect[0], dialect[1]
        header, rows = format_table(sep=delimiter, decimal=decimal_mark).split("\n", 1)
        path = context.create_temporary_path(".csv")
        path.write_text(header + "\n" + rows * repeat_count)
        model_path = write_model(context, reads_symbols=name == "symbols")
        command = [VITGEN, "decode", model_path, path, "--threads", 1, *options]
        seconds = measure_process_usage(*command).seconds
        pandas_seconds = measure_median_seconds(
            partial(pd.read_csv, path, sep=delimiter, decimal=decimal_mark)
        )
        pyarrow_seconds = measure_median_seconds(
            partial(read_with_pyarrow, path, delimiter, decimal_mark)
        )
        yield Measurement(
            f"Read and decode a table: {name}",
            path.stat().st_size / seconds / 1e6,
            " MB/s",
            at_least=MIN_MEGABYTES_PER_SECOND,
            detail=f"{pandas_seconds / seconds:.1f}x pandas and {pyarrow_seconds / seconds:.1f}x"
            " PyArrow, which only read it, on one thread too",
        )
        path.unlink()
