"""The conversion layer for a model's tables.

A model passes through three stages: `resolve_labels` determines the states and the alphabet and
reorders labelled tables to match them; then the extension builds the model, directly from arrays
or else from a JSON document.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vitgen import _core
from vitgen._arrays import (
    convert_to_array,
    convert_to_integer_vector,
    convert_to_reals,
    create_type_error,
    flatten_vector,
    is_masked_array,
    is_real_number,
)
from vitgen._core import Error
from vitgen._labels import convert_labels, is_numbered, is_pandas, is_series
from vitgen._table_labels import TABLE_AXES, resolve_labels

#: A model and the warnings about it.
ModelResult = tuple[_core.Model, list[str]]

#: The keys that `_create_from_arrays` supports. Any other key requires the JSON parser.
_ARRAY_KEYS = frozenset(
    ["states", "alphabet", "labels", "start", "end", "transitions", "emissions", "score_column"]
)
#: The layout of Model::Edge and Model::Emission.
_ENTRY_TYPE = np.dtype([("row", np.uint32), ("column", np.uint32), ("value", np.float64)])


def create_model(tables: Mapping[Any, Any], is_document: bool = False) -> ModelResult:
    """Builds a model from the keys of the JSON format. A document always uses the JSON parser."""
    keys = convert_labels("model", tables)
    # scipy.io.loadmat adds keys such as __header__.
    resolved = resolve_labels(
        {
            key: value
            for key, value in zip(keys, tables.values(), strict=True)
            if value is not None and not key.startswith("__")
        }
    )
    if is_document or resolved.keys() - _ARRAY_KEYS or any(map(_is_keyed, resolved.values())):
        if resolved.get("log_probabilities"):
            _reject_sparse_matrices(resolved)
        document = {key: _convert_entry(key, value) for key, value in resolved.items()}
        return _core.parse_model(json.dumps(document))
    return _create_from_arrays(resolved)


def _reject_sparse_matrices(tables: dict[str, Any]) -> None:
    for key, table in tables.items():
        if hasattr(table, "toarray"):
            raise Error(
                f"{key} is sparse, and with log_probabilities its implicit zeros could mean "
                "probabilities of 0 or of 1; pass a dense array with -inf, a dict, or edges="
            )


def _is_keyed(table: Any) -> bool:
    """Whether `table` or one of its rows is a mapping."""
    if isinstance(table, list | tuple):
        return any(issubclass(row_type, Mapping) for row_type in set(map(type, table)))
    return isinstance(table, Mapping)


def _convert_weights(key: str, table: Any) -> NDArray[Any]:
    array = convert_to_array(key, table)
    if is_masked_array(array):
        raise Error(f"{key} has masked values; replace them with the array's filled method")
    weights = convert_to_reals(key, array).astype(np.float64, copy=False)
    if weights is not array and (array[weights == 0] != 0).any():
        raise Error(f"{key} has a nonzero value that underflows to 0 in float64")
    return weights


def _convert_vector(key: str, table: Any, size: int | None = None) -> list[float]:
    """A `size` of None accepts any size except 0."""
    weights = _convert_weights(key, table.toarray() if hasattr(table, "toarray") else table)
    vector = flatten_vector(weights)
    if vector.ndim != 1 or len(vector) == 0 or size not in (None, len(vector)):
        expected = f"{size} elements" if size else "one element for each state"
        raise Error(f"{key} must be one-dimensional with {expected}, but has shape {weights.shape}")
    return list(vector.tolist())


def _convert_matrix(key: str, table: Any, row_count: int, column_count: int | None) -> Any:
    """Returns an array or a sparse matrix. A `column_count` of None accepts any except 0."""
    matrix = table if hasattr(table, "tocoo") else _convert_weights(key, table)
    if matrix.dtype.kind not in "biuf":
        raise Error(f"{key} has type {matrix.dtype}; expected real numbers")
    shape = matrix.shape
    if len(shape) != 2 or 0 in shape or shape != (row_count, column_count or shape[1]):
        raise Error(
            f"{key} has shape {shape}; expected ({row_count}, {column_count or 'K'}), with one row "
            "for each state"
        )
    return matrix


def _serialize_entries(matrix: Any) -> bytes:
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        values = matrix[rows, columns]
    else:
        sparse = matrix.tocsr(copy=True)
        sparse.sum_duplicates()
        sparse = sparse.tocoo()
        rows, columns, values = sparse.row, sparse.col, sparse.data
    return bytes(np.rec.fromarrays([rows, columns, values], dtype=_ENTRY_TYPE).tobytes())


def _create_from_arrays(tables: dict[str, Any]) -> ModelResult:
    for key in ("start", "transitions"):
        if key not in tables:
            raise Error(f"the model has no {key}; pass {key}=")
    states, labels, alphabet = (tables.get(key, []) for key in ("states", "labels", "alphabet"))
    start = _convert_vector("start", tables["start"])
    state_count = len(start)
    end = _convert_vector("end", tables["end"], state_count) if "end" in tables else []
    transitions = _convert_matrix("transitions", tables["transitions"], state_count, state_count)
    emissions = b""
    if "emissions" in tables:
        matrix = _convert_matrix(
            "emissions", tables["emissions"], state_count, len(alphabet) or None
        )
        emissions = _serialize_entries(matrix)
        alphabet = alphabet or list(map(str, range(matrix.shape[1])))
    elif alphabet:
        raise Error("the model has an alphabet but no emissions; pass both or neither")
    score_column = convert_to_integer_vector("score_column", tables.get("score_column", []))
    if ((score_column < 0) | (score_column >= 2**32)).any():
        raise Error("score_column must contain 0-based column indices")
    edges = _serialize_entries(transitions)
    model = _core.Model(
        (states, labels, start, end, edges, alphabet, emissions, score_column.tolist())
    )
    return model, model.create_warnings()


def _convert_entry(key: str, value: Any) -> Any:
    if key == "edges" and is_pandas(value):
        value = value.to_numpy(dtype=object)
    is_vector = len(TABLE_AXES.get(key, "")) == 1
    if is_vector and not _is_keyed(value):
        value = value.toarray() if hasattr(value, "toarray") else value
        value = flatten_vector(convert_to_array(key, value))
    return _convert_to_json(key, value)


def _convert_to_json(key: str, value: Any) -> Any:
    """Returns `value` as dicts, lists, strings and numbers. `key` is its path, for messages."""
    if value is None or type(value) in (float, int, str, bool):
        return value
    if isinstance(value, str | bytes):
        return convert_labels(key, [value])[0]
    if is_series(value) and is_numbered(convert_labels(key, value.keys())):
        value = value.to_numpy()
    if isinstance(value, Mapping) or is_series(value):
        items = zip(convert_labels(key, value.keys()), value.items(), strict=True)
        return {name: _convert_to_json(key, item) for name, (_, item) in items}
    if is_pandas(value):
        raise Error(f"{key} contains a DataFrame, whose labels cannot be matched; pass an array")
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if is_real_number(value):
        return float(_convert_weights(key, value))
    if hasattr(value, "toarray"):
        value = value.toarray()
    if not isinstance(value, Sequence):
        if not hasattr(value, "__array__") or isinstance(value, Set):
            raise create_type_error(f"a value in {key}", value, "a number, an array or a dict")
        value = convert_to_array(key, value)
        if value.dtype.kind == "f" or is_masked_array(value):
            return _convert_weights(key, value).tolist()
        return _convert_to_json(key, value.tolist())
    return [_convert_to_json(key, item) for item in value]
