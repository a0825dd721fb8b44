"""The conversion layer for observations, which every call uses.

The extension reads canonical sequences directly (python/src/sequence_views.hpp), and passes every
other object to an InputConverter. A canonical sequence of symbols is text, a list of str, bytes,
numbers and None, or a one-dimensional array of numbers. One of scores or features is a T x C array
of float32 or float64.
"""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from vitgen._arrays import (
    SymbolIndices,
    convert_to_array,
    convert_to_integer_vector,
    convert_to_reals,
    create_type_error,
    describe_array,
    extract_text,
    flatten_vector,
    is_masked_array,
    is_missing,
    is_real_number,
    is_record,
    require_iterable,
)
from vitgen._core import Error
from vitgen._labels import (
    extract_columns,
    format_name,
    format_name_list,
    is_numbered,
    is_pandas,
    is_series,
    select_by_name,
)

InputKind = Literal["symbols", "scores", "features"]
Lengths = NDArray[np.int64]

_SEQUENCE = "the sequence"
_BATCH_FORMS = "a list of sequences, or a dict from names to sequences"


class Scorer(Protocol):
    """Computes per-step scores from features, outside the decoder."""

    def compute_scores(self, features: NDArray[Any], lengths: Lengths) -> NDArray[np.float64]: ...


def convert_collection(argument: str, sequences: Any) -> Iterable[Any]:
    """Returns the sequences of a batch that has no `lengths`. They are not converted."""
    if isinstance(sequences, Mapping):
        return sequences.values()
    if isinstance(sequences, ItemsView) or hasattr(type(sequences), "ngroups"):
        return [sequence for _, sequence in sequences]
    if isinstance(sequences, bytearray) or extract_text(argument, sequences) is not None:
        raise Error(f"{argument} is a single string; expected {_BATCH_FORMS}")
    if extract_columns(sequences) is not None:
        raise Error(
            f"{argument} is a table, whose rows could be steps or sequences; pass lengths=, a "
            "groupby object, one column of sequences, or an array with a sequence in each row"
        )
    if isinstance(sequences, Set):
        raise create_type_error(argument, sequences, f"an ordered collection: {_BATCH_FORMS}")
    if hasattr(sequences, "to_pylist"):
        return list(sequences.to_pylist())
    if hasattr(sequences, "__array__"):
        sequences = convert_to_array(argument, sequences)
    return require_iterable(argument, sequences, _BATCH_FORMS)


def convert_named_texts(argument: str, sequences: Any) -> tuple[Sequence[Any], list[str]]:
    """Returns the names and texts of a batch. A sequence without a name is named by its index."""
    values = list(convert_collection(argument, sequences))
    texts = [
        value
        if type(value) is str and value.isascii()
        else convert_to_text(f"{argument}[{index}]", value)
        for index, value in enumerate(values)
    ]
    if isinstance(sequences, Mapping) or is_series(sequences):
        return list(sequences.keys()), texts
    if isinstance(sequences, ItemsView):
        return [name for name, _ in sequences], texts
    if values and all(map(is_record, values)):
        return [record.id for record in values], texts
    return range(len(texts)), texts


def convert_to_text(argument: str, sequence: Any) -> str:
    """Returns a sequence of letters as a str that is valid UTF-8."""
    text = extract_text(argument, sequence)
    if text is None and isinstance(sequence, bytearray | memoryview):
        text = bytes(sequence)
    is_vector = isinstance(sequence, list | tuple) or getattr(sequence, "ndim", 0) == 1
    if (
        text is None
        and is_vector
        and all(isinstance(c, str | bytes) and len(c) == 1 for c in sequence)
    ):
        text = "".join(map(format_name, sequence))
    if text is None:
        raise create_type_error(argument, sequence, "a str, bytes or a Biopython sequence")
    return format_name(text.encode(errors="replace") if isinstance(text, str) else text)


class InputConverter:
    """Converts the observations of one model to canonical form.

    `names` is the alphabet, or the names of the columns if they have any. `column_count` is the
    number of scores or features in a step, or 0 to accept any number. With a `scorer`, the input is
    features and the result is their per-step scores.
    """

    def __init__(
        self,
        kind: InputKind,
        names: Sequence[str] = (),
        column_count: int = 0,
        scorer: Scorer | None = None,
    ) -> None:
        self.kind = kind
        self.names = names
        self.column_count = column_count
        self.scorer = scorer

    def convert_sequence(self, sequence: Any) -> Any:
        if self.kind == "symbols":
            return self._convert_symbols(sequence)
        matrix = self._convert_matrix(sequence)
        return self._finish_matrix(matrix, np.array([len(matrix)]))

    def convert_batch(self, sequences: Any, lengths: Any) -> tuple[Any, Lengths | None]:
        """Returns one canonical sequence and its lengths, or unconverted sequences and None."""
        if lengths is None:
            sequences = convert_collection("sequences", sequences)
        else:
            lengths = convert_to_integer_vector("lengths", _order_lengths(sequences, lengths))
            if isinstance(sequences, Iterator | ValuesView):
                sequences = list(sequences)
            if not self._is_padded(sequences, lengths):
                if self.kind == "symbols":
                    return self._convert_symbols(sequences), lengths
                return self._finish_matrix(self._convert_matrix(sequences), lengths), lengths
            sequences = self._remove_padding(sequences, lengths)
        if self.scorer is None:
            return sequences, None
        matrix, lengths = self.concatenate_matrices(sequences)
        return self._finish_matrix(matrix, lengths), lengths

    def concatenate_matrices(self, sequences: Iterable[Any]) -> tuple[NDArray[Any], Lengths]:
        """Returns the scores or features of `sequences` as one matrix, and their lengths."""
        matrices: list[NDArray[Any]] = []
        for sequence in sequences:
            try:
                matrices.append(self._convert_matrix(sequence))
            except Error as error:
                raise Error(f"sequence {len(matrices)}: {error}") from None
        lengths = np.array(list(map(len, matrices)), dtype=np.int64)
        nonempty = [matrix for matrix in matrices if len(matrix)] or [self._convert_matrix([])]
        if len({matrix.shape[1] for matrix in nonempty}) > 1:
            raise Error("sequences differ in their number of columns")
        return np.concatenate(nonempty), lengths

    def _is_padded(self, sequences: Any, lengths: Lengths) -> bool:
        """Whether `sequences` has one row for each length, as opposed to one for each step."""
        if type(sequences) is np.ndarray and sequences.ndim == 1 and sequences.dtype != object:
            return False
        if isinstance(sequences, Mapping):
            # A mapping of one-dimensional scores or features holds the columns of one table.
            return self.kind == "symbols" or any(len(_get_shape(v)) > 1 for v in sequences.values())
        if isinstance(sequences, list | tuple) or getattr(sequences, "ndim", None) == 1:
            if len(sequences) != len(lengths) or len(lengths) == 0:
                return False
            first = next(iter(sequences))
            if extract_text(_SEQUENCE, first) is not None:
                return self.kind == "symbols" and bool(lengths.sum() != len(lengths))
            shape = (len(sequences), *_get_shape(first))
        else:
            shape = _get_shape(sequences) if _is_unlabelled(sequences) else ()
        if len(shape) != 2:
            return len(shape) > 2
        if (self.kind != "symbols" and self.column_count != 1) or shape[0] != len(lengths):
            return False
        return shape[1] != 1 or bool(lengths.sum() != shape[0])

    def _remove_padding(self, sequences: Any, lengths: Lengths) -> list[Any]:
        if is_pandas(sequences) and sequences.ndim == 2:
            sequences = sequences.to_numpy()
        rows = list(convert_collection("sequences", sequences))
        if len(rows) != len(lengths):
            raise Error(f"lengths has {len(lengths)} elements for {len(rows)} padded sequences")
        for index, (row, length) in enumerate(zip(rows, lengths.tolist(), strict=True)):
            if isinstance(row, Mapping | Set) or not hasattr(row, "__len__"):
                raise create_type_error(f"sequences[{index}]", row, "a padded sequence")
            if not 0 <= length <= len(row):
                raise Error(f"lengths[{index}] is {length}; expected 0 to {len(row)}")
            rows[index] = (row.iloc if is_pandas(row) else row)[:length]
            if isinstance(row, str | bytes) and not self._is_unseparated(format_name(rows[index])):
                raise Error(f"sequences[{index}] is padded text with separators; pass its tokens")
        return rows

    def _is_unseparated(self, text: str) -> bool:
        """Whether each character of `text` is one step."""
        has_separator = any(c in text and c not in self._symbols for c in " \t\r\n,;")
        return self._has_single_characters and not has_separator

    @cached_property
    def _has_single_characters(self) -> bool:
        return all(len(name) == 1 for name in self.names)

    def _convert_symbols(self, sequence: Any) -> Any:
        if type(sequence) is not np.ndarray or sequence.dtype.names:
            if (text := extract_text(_SEQUENCE, sequence)) is not None:
                return text
            if isinstance(sequence, bytearray) and max(sequence, default=0) >= len(self.names):
                return bytes(sequence)
            if isinstance(sequence, list | tuple) and self._has_symbol_objects(sequence):
                return list(map(self._convert_token, sequence))
            sequence = _select_symbol_column(sequence)
        array = flatten_vector(convert_to_array(_SEQUENCE, sequence))
        if array.size == 0 and array.ndim > 0:
            return []
        if array.ndim != 1 or array.dtype.kind not in "biufOUST":
            raise Error(
                f"{_SEQUENCE} has {describe_array(array)}; expected text, tokens or a "
                "one-dimensional integer array"
            )
        if array.dtype.kind in "OUST":
            return [t if type(t) is str else self._convert_token(t) for t in array.tolist()]
        is_indices = isinstance(array.data if is_masked_array(array) else array, SymbolIndices)
        numbers = _make_readable(convert_to_reals(_SEQUENCE, array))
        return numbers.view(SymbolIndices) if is_indices else numbers

    @cached_property
    def _symbols(self) -> frozenset[str]:
        return frozenset(self.names)

    def _has_symbol_objects(self, tokens: Sequence[Any]) -> bool:
        """Whether `tokens` has tuples that are symbols, and so are not the rows of an array."""
        return any(isinstance(token, tuple) and str(token) in self._symbols for token in tokens)

    def _convert_token(self, token: Any) -> str | bytes | float | None:
        if isinstance(token, str | bytes):
            return token
        if is_missing(token):
            return None
        if is_real_number(token):
            return float(convert_to_reals(_SEQUENCE, token))
        if str(token) not in self._symbols:
            raise Error(f"{_SEQUENCE} contains {token!r:.40}, which is not in the alphabet")
        return str(token)

    def _convert_matrix(self, sequence: Any) -> NDArray[Any]:
        """Returns T x C numbers. A masked step has scores of 0, and a masked feature is NaN."""
        if isinstance(sequence, str | bytes) or is_record(sequence):
            raise create_type_error(_SEQUENCE, sequence, self._describe_matrix())
        array = self._select_columns(sequence)
        if array.ndim > 0 and len(array) == 0:
            return np.empty((0, self.column_count))
        if self.column_count == 1:
            array = flatten_vector(array)
        if self.column_count <= 1 and array.ndim == 1:
            array = array[:, np.newaxis]
        has_extra_columns = array.ndim == 2 and array.shape[1] > self.column_count
        allows_extra_columns = self.column_count == 0 or (self.kind == "scores" and not self.names)
        if array.shape[1:] != (self.column_count,) and not (
            has_extra_columns and allows_extra_columns
        ):
            raise Error(
                f"{_SEQUENCE} has {describe_array(array)}; expected {self._describe_matrix()}"
            )
        if self.kind == "scores":
            array = fill_masked_steps(_SEQUENCE, array, step_axis=0, fill_value=0)
        return convert_to_reals(_SEQUENCE, array)

    def _select_columns(self, sequence: Any) -> NDArray[Any]:
        if isinstance(sequence, list | tuple) and any(map(_is_keyed, sequence[:1])):
            sequence = _transpose_records(sequence)
        columns = extract_columns(sequence)
        if not columns:
            return convert_to_array(_SEQUENCE, sequence)
        names_argument = "states" if self.kind == "scores" else "features"
        labels = [label for label, _ in columns]
        selected = [
            convert_to_reals(f"{_SEQUENCE}'s column {labels[index]!r}", columns[index][1])
            for index in select_by_name(_SEQUENCE, labels, self.names, names_argument)
        ]
        return convert_to_array(_SEQUENCE, selected).T

    def _finish_matrix(self, matrix: NDArray[Any], lengths: Lengths) -> NDArray[Any]:
        if self.scorer is not None:
            matrix = self.scorer.compute_scores(matrix, lengths)
        return _make_readable(matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64))

    def _describe_matrix(self) -> str:
        contents = "log-likelihoods" if self.kind == "scores" else "features"
        names = "" if is_numbered(self.names) else f": {format_name_list(self.names)}"
        return f"{contents} of shape (T, {self.column_count or 'D'}){names}"


def fill_masked_steps(
    argument: str, array: NDArray[Any], step_axis: int, fill_value: float
) -> NDArray[Any]:
    """Treats a fully masked step as missing data. `step_axis` is 0 or -1 (after the state axis)."""
    if not is_masked_array(array):
        return array
    mask, state_axis = np.ma.getmaskarray(array), 1 if step_axis == 0 else -2
    if len(partial := np.argwhere(mask.any(axis=state_axis) != mask.all(axis=state_axis))):
        raise Error(
            f"{argument} masks only some states at step {partial[0][-1]}; mask a whole step as "
            "missing data, or replace the masked values with the array's filled method"
        )
    return np.asarray(np.ma.filled(array, fill_value))


def _make_readable(array: NDArray[Any]) -> NDArray[Any]:
    """Returns `array` aligned, in native byte order, and with a type that the runtime reads."""
    if array.dtype.kind == "f" and array.dtype.char not in "fd":
        return array.astype(np.float64)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _get_shape(value: Any) -> tuple[int, ...]:
    """Like `numpy.shape`, but reads only the first element of a list."""
    if isinstance(value, list | tuple):
        return (len(value), *_get_shape(value[0])) if value else (0,)
    return tuple(getattr(value, "shape", ()))


def _is_unlabelled(table: Any) -> bool:
    return is_numbered([format_name(label) for label, _ in extract_columns(table) or []])


def _order_lengths(sequences: Any, lengths: Any) -> Any:
    """If both have one value for each name, returns the lengths in the order of the sequences."""
    if not (_is_keyed(sequences) and _is_keyed(lengths)) or len(sequences) != len(lengths):
        return lengths
    names, labels = list(map(format_name, sequences.keys())), lengths.keys()
    values = [length for _, length in lengths.items()]
    if set(names) != set(map(format_name, labels)):
        return lengths
    return [values[index] for index in select_by_name("lengths", labels, names, "sequences")]


def _select_symbol_column(sequence: Any) -> Any:
    if isinstance(sequence, Mapping) or (columns := extract_columns(sequence)) is None:
        return sequence
    if len(columns) != 1:
        labels = format_name_list([format_name(label) for label, _ in columns])
        raise Error(f"{_SEQUENCE} has the columns {labels}; select the one that holds the symbols")
    return columns[0][1]


def _is_keyed(value: Any) -> bool:
    return isinstance(value, Mapping) or is_series(value)


def _transpose_records(records: Sequence[Any]) -> dict[object, list[Any]]:
    """Converts one mapping for each step to one list for each key. An absent key gives None."""
    if not all(map(_is_keyed, records)):
        raise Error(f"{_SEQUENCE} mixes labelled and unlabelled steps")
    keys = dict.fromkeys(key for record in records for key in record.keys())  # noqa: SIM118
    return {key: [record.get(key) for record in records] for key in keys}
