"""Labelled data: pandas, Polars and Arrow tables, structured arrays and mappings.

The libraries are recognized by their attributes, so none of them is imported.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from vitgen._core import Error

_MAX_LISTED_NAMES = 6


def format_name(value: object) -> str:
    """Returns the name of the state, symbol or feature that `value` denotes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def format_name_list(names: Sequence[str]) -> str:
    listed = ", ".join(map(repr, names[:_MAX_LISTED_NAMES]))
    return listed + ", ..." * (len(names) > _MAX_LISTED_NAMES)


def create_numbered_names(count: int) -> list[str]:
    return list(map(str, range(count)))


def is_numbered(labels: Sequence[str]) -> bool:
    """Whether `labels` are "0", "1"... in order, as the labels of unlabelled data are."""
    return all(label == str(index) for index, label in enumerate(labels))


def convert_labels(argument: str, labels: Iterable[object]) -> list[str]:
    names = list(map(format_name, labels))
    if len(set(names)) != len(names):
        ((duplicate, _),) = Counter(names).most_common(1)
        raise Error(f"{argument} has the label {duplicate!r} twice; labels must be unique")
    return names


def is_pandas(value: object) -> bool:
    """Whether `value` is a Series or a DataFrame."""
    return hasattr(type(value), "iloc")


def is_series(value: Any) -> bool:
    return is_pandas(value) and bool(value.ndim == 1)


def extract_columns(table: Any) -> list[tuple[object, Any]] | None:
    """Returns the label and values of each column, or None if `table` has no labelled columns."""
    if isinstance(table, np.ndarray):
        names = table.dtype.names
        return None if names is None else [(name, table[name]) for name in names]
    if isinstance(table, Mapping) or (is_pandas(table) and table.ndim == 2):
        return list(table.items())
    if hasattr(type(table), "get_columns"):
        return [(column.name, column) for column in table.get_columns()]
    if hasattr(type(table), "column_names"):
        return list(zip(table.column_names, table.columns, strict=True))
    return None


def select_by_name(
    argument: str, labels: Iterable[object], names: Sequence[str], names_argument: str
) -> list[int]:
    """Returns the index in `labels` of each of `names`. Other labels are ignored.

    If either side has only default names, and so cannot be matched, returns every index in order.
    """
    label_names = convert_labels(argument, labels)
    indices = {label: index for index, label in enumerate(label_names)}
    if set(names) != indices.keys() and (is_numbered(names) or is_numbered(label_names)):
        return list(indices.values())
    if absent := [name for name in names if name not in indices]:
        raise Error(
            f"{argument} has the labels {format_name_list(label_names)}, which lack "
            f"{format_name_list(absent)} of the model's {names_argument}; rename them, or pass an "
            "array to match by position"
        )
    return [indices[name] for name in names]
