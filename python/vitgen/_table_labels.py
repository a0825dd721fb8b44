"""Matches the labels of a model's tables with its states and symbols."""

from __future__ import annotations

from collections.abc import KeysView, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from vitgen._arrays import convert_to_array, flatten_vector, require_iterable
from vitgen._core import Error
from vitgen._labels import (
    convert_labels,
    create_numbered_names,
    extract_columns,
    format_name,
    format_name_list,
    is_numbered,
    is_pandas,
    is_series,
)

#: The name list that indexes each axis of a table. Earlier tables determine the default order.
TABLE_AXES: dict[str, tuple[str, ...]] = {
    "transitions": ("states", "states"),
    "emissions": ("states", "alphabet"),
    "start": ("states",),
    "end": ("states",),
    "labels": ("states",),
    "score_column": ("states",),
}
#: The tables in which an absent label is an error, as opposed to a weight of 0.
_COMPLETE_TABLES = ("labels", "score_column")


class _Axis(NamedTuple):
    key: str
    #: None if the axis is positional.
    labels: list[str] | None
    #: The JSON parser matches the keys of a mapping; this module reorders other tables.
    is_keyed: bool = False
    #: The length of a positional axis, or 0 if it is unknown.
    size: int = 0


def resolve_labels(tables: dict[str, Any]) -> dict[str, Any]:
    """Returns `tables` with lists of names, and with no labelled table other than mappings."""
    tables = {key: _normalize_table(key, table) for key, table in tables.items()}
    axes = {key: _get_axes(key, tables[key]) for key in TABLE_AXES if key in tables}
    axes_by_names: dict[str, list[_Axis]] = {"states": [], "alphabet": []}
    for key, table_axes in axes.items():
        for names_key, axis in zip(TABLE_AXES[key], table_axes, strict=True):
            axes_by_names[names_key].append(axis)
    for names_key, related_axes in axes_by_names.items():
        if names_key in tables:
            tables[names_key] = _convert_names(names_key, tables[names_key], related_axes)
        elif names := _infer_names(names_key, related_axes):
            tables[names_key] = names
    for key, table_axes in axes.items():
        if any(axis.labels is not None and not axis.is_keyed for axis in table_axes):
            tables[key] = _reorder_table(key, tables, table_axes)
    if isinstance(tables.get("emission_distribution"), Mapping):
        _resolve_distribution_labels(tables)
    if "labels" in tables:
        tables["labels"] = _convert_names("labels", tables["labels"], [_Axis("labels", None)])
    return tables


def _resolve_distribution_labels(tables: dict[str, Any]) -> None:
    """Converts `features` to a list, and orders a DataFrame's columns by it and rows by name."""
    distribution = tables["emission_distribution"] = dict(tables["emission_distribution"])
    if "features" in tables:
        tables["features"] = _convert_names(
            "features", tables["features"], [_Axis("features", None)]
        )
    for key, table in distribution.items():
        if not is_pandas(table) or is_series(table):
            continue
        rows, columns = (convert_labels(key, labels) for labels in table.axes)
        array = convert_to_array(key, table)
        if key != "weights" and not is_numbered(columns):
            features = tables.setdefault("features", columns)
            if sorted(columns) != sorted(features):
                raise Error(
                    f"{key} has the columns {format_name_list(columns)}; expected the features "
                    f"{format_name_list(features)}"
                )
            array = array[:, [columns.index(name) for name in features]]
            if distribution.get("covariance_type") == "tied" and sorted(rows) == sorted(features):
                distribution[key] = array[[rows.index(name) for name in features]]
                continue
        distribution[key] = array if is_numbered(rows) else dict(zip(rows, array, strict=True))


def _normalize_table(key: str, table: Any) -> Any:
    """Converts a matrix keyed by (row, column) pairs, or with Series as rows, to mappings."""
    if len(TABLE_AXES.get(key, "")) != 2:
        return table
    if isinstance(table, list | tuple):
        return list(map(_normalize_row, table))
    if not (isinstance(table, Mapping) or is_series(table)):
        return table
    if all(
        isinstance(pair, tuple) and len(pair) == 2 and np.isscalar(v) for pair, v in table.items()
    ):
        rows: dict[object, dict[object, Any]] = {}
        for (row, column), value in table.items():
            rows.setdefault(row, {})[column] = value
        return rows
    return {name: _normalize_row(row) for name, row in table.items()}


def _normalize_row(row: Any) -> Any:
    if not is_series(row) or is_numbered(labels := convert_labels("a row", row.keys())):
        return row
    return dict(zip(labels, row, strict=True))


def _get_axes(key: str, table: Any) -> list[_Axis]:
    if is_pandas(table):
        labelled = [_Axis(key, convert_labels(key, labels)) for labels in table.axes]
        # A DataFrame of one row or column is a vector.
        if len(TABLE_AXES[key]) == 1 and len(labelled) == 2:
            return [labelled[0 if table.shape[1] == 1 else 1]]
        return labelled
    first = _Axis(key, None)
    if isinstance(table, Mapping):
        first = _Axis(key, convert_labels(key, table), key not in _COMPLETE_TABLES)
    if len(TABLE_AXES[key]) == 1:
        return [first]
    if first.labels is None:
        row_count = len(table) if isinstance(table, list) else (*getattr(table, "shape", ()), 0)[0]
        first = first._replace(size=row_count)
    if isinstance(table, Mapping | list):
        rows = list(table.values()) if isinstance(table, Mapping) else table
        keyed_rows = [row for row in rows if isinstance(row, Mapping)]
        if not keyed_rows or len(keyed_rows) < len(rows):
            return [first, _Axis(key, None)]
        labels = dict.fromkeys(format_name(label) for row in keyed_rows for label in row)
        return [first, _Axis(key, list(labels), is_keyed=True)]
    if (columns := extract_columns(table)) is not None:
        return [first, _Axis(key, convert_labels(key, (label for label, _ in columns)))]
    return [first, _Axis(key, None)]


def _is_permutation(values: Sequence[Any]) -> bool:
    return sorted(map(str, values)) == sorted(create_numbered_names(len(values)))


def _convert_names(key: str, names: Any, axes: list[_Axis]) -> list[str]:
    if isinstance(names, bytes):
        names = format_name(names)
    elif isinstance(names, Mapping):
        names = _order_vocabulary(key, names)
    elif isinstance(names, Set) and not isinstance(names, KeysView):
        if any(axis.labels is None for axis in axes):
            raise Error(f"{key} is a set, which has no order; pass a list")
        names = sorted(map(format_name, names))
    elif hasattr(names, "__array__"):
        array = flatten_vector(convert_to_array(key, names))
        if array.ndim != 1:
            raise Error(f"{key} must be one-dimensional, but has shape {array.shape}")
        # scipy.io.loadmat wraps each string of a cell array in an array.
        names = [name.item() if getattr(name, "shape", ()) == (1,) else name for name in array]
    converted = list(map(format_name, require_iterable(key, names, "a list of names")))
    try:
        "".join(converted).encode()
    except UnicodeEncodeError as error:
        raise Error(f"{key} has a name that is not valid text: {error.reason}") from None
    return converted


def _order_vocabulary(key: str, vocabulary: Mapping[Any, Any]) -> list[Any]:
    """Returns the names of {name: index} or {index: name}, or the keys of any other mapping."""
    keys, values = list(vocabulary), list(vocabulary.values())
    orders = [
        [name for _, name in sorted(zip(map(int, indices), names, strict=True))]
        for names, indices in ((keys, values), (values, keys))
        if _is_permutation(indices)
    ]
    if len(orders) == 2 and list(map(str, orders[0])) != list(map(str, orders[1])):
        raise Error(f"{key} could map names to indices or indices to names; pass a list")
    return orders[0] if orders else keys


def _infer_names(names_key: str, axes: list[_Axis]) -> list[str] | None:
    """Returns the names that labels imply, or None for the JSON parser's default."""
    labelled = [axis for axis in axes if axis.labels]
    named = [axis for axis in labelled if not _has_only_indices(axis, axes)]
    if not named:
        sizes = [len(axis.labels or []) for axis in labelled if not axis.is_keyed]
        return create_numbered_names(max(*sizes, *(axis.size for axis in axes))) if sizes else None
    ordered = [axis for axis in named if not axis.is_keyed]
    positional = [axis for axis in axes if axis not in named and not axis.is_keyed]
    if positional:
        # A positional table follows the labels of the matrices, provided that those agree.
        orders = {tuple(axis.labels or []) for axis in ordered if len(TABLE_AXES[axis.key]) == 2}
        if len(orders) != 1:
            raise Error(
                f"{named[0].key} is labelled by name, but {positional[0].key} is in an unspecified "
                f"order; pass {names_key}= with the names in that order"
            )
        return list(orders.pop())
    if not ordered:
        return None
    return max((axis.labels or [] for axis in ordered + named), key=len)


def _has_only_indices(axis: _Axis, axes: list[_Axis]) -> bool:
    """Whether the labels of `axis` are 0-based indices. Those of a vector may omit some."""
    labels = axis.labels or []
    if _is_permutation(labels):
        return True
    may_be_sparse = axis.is_keyed or (len(TABLE_AXES[axis.key]) == 1 and _has_numbered_matrix(axes))
    return may_be_sparse and all(label.isdecimal() and label == str(int(label)) for label in labels)


def _has_numbered_matrix(axes: list[_Axis]) -> bool:
    return all(_is_permutation(axis.labels or []) for axis in axes if axis.key == "transitions")


def _match_axis(axis: _Axis, names_key: str, names: list[str]) -> list[int] | None:
    """Returns the index in `names` of each label, or None if the axis is positional."""
    if axis.labels is None:
        return None
    indices = {name: index for index, name in enumerate(names)}
    if unknown := [label for label in axis.labels if label not in indices]:
        if is_numbered(axis.labels):
            return None
        raise Error(
            f"{axis.key} has the label {unknown[0]!r}, which is not among the {names_key} "
            f"({format_name_list(names)}); correct {names_key}=, or pass an array to match by "
            "position"
        )
    if axis.key in _COMPLETE_TABLES and len(axis.labels) != len(names):
        raise Error(f"{axis.key} has {len(axis.labels)} values for {len(names)} states")
    return [indices[label] for label in axis.labels]


def _reorder_table(key: str, tables: dict[str, Any], axes: list[_Axis]) -> Any:
    """Returns a labelled table as an array in the model's order. Absent weights are impossible."""
    table = tables[key]
    if isinstance(table, Mapping):
        array = np.fromiter(table.values(), dtype=object)
    elif is_pandas(table):
        array = convert_to_array(key, table)
    else:
        array = convert_to_array(key, [column for _, column in extract_columns(table) or []]).T
    if len(axes) == 1:
        array = flatten_vector(array)
    if array.ndim != len(axes):
        return array
    for dimension, (axis, names_key) in enumerate(zip(axes, TABLE_AXES[key], strict=True)):
        names = tables.get(names_key, [])
        if (indices := _match_axis(axis, names_key, names)) is not None:
            shape = (*array.shape[:dimension], len(names), *array.shape[dimension + 1 :])
            reordered = np.zeros(shape, array.dtype)
            if tables.get("log_probabilities") and key not in _COMPLETE_TABLES:
                reordered = reordered - np.inf
            np.moveaxis(reordered, dimension, 0)[indices] = np.moveaxis(array, dimension, 0)
            array = reordered
    return array
