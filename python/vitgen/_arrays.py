"""Conversion of arbitrary objects to arrays. Every failure is an Error that names the argument."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vitgen._core import Error


class ArgumentError(Error, TypeError):
    """An unsupported keyword or argument type. It is also a TypeError, as is conventional."""


class SymbolIndices(np.ndarray[Any, np.dtype[Any]]):
    """The result of `Decoder.encode` for an alphabet of numbers: always read as 0-based indices.

    Slicing, copying and concatenation preserve the type. Arithmetic returns a plain array.
    """

    __array_priority__ = 1.0

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(np.ndarray)


def create_type_error(argument: str, value: object, expected: str) -> ArgumentError:
    return ArgumentError(f"{argument} has type {type(value).__name__}; expected {expected}")


def describe_array(array: Any) -> str:
    return f"shape {array.shape} and type {array.dtype}"


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN, `numpy.ma.masked`, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType")


def is_real_number(value: object) -> bool:
    return isinstance(value, numbers.Real | Decimal | np.bool_)


def is_masked_array(value: object) -> bool:
    # The first test avoids importing numpy.ma, which takes milliseconds.
    return hasattr(value, "_mask") and isinstance(value, np.ma.MaskedArray)


def is_record(value: object) -> bool:
    """Whether `value` is a Biopython SeqRecord."""
    return hasattr(type(value), "seq") and hasattr(value, "id")


def extract_text(argument: str, value: Any) -> str | bytes | None:
    """Returns the text of a str, bytes, Seq or SeqRecord, and None for any other object."""
    if is_record(value):
        value = value.seq
    if isinstance(value, str | bytes):
        return value
    if not hasattr(type(value), "__bytes__") or isinstance(value, os.PathLike | np.ndarray):
        return None
    try:
        return bytes(value)
    except ValueError as error:
        raise Error(f"{argument} has no text: {error}") from None


def convert_to_array(argument: str, value: Any) -> NDArray[Any]:
    """Like `numpy.asarray`, but preserves masks and SymbolIndices, and accepts iterators."""
    if type(value) is np.ndarray or isinstance(value, SymbolIndices):
        return value
    if isinstance(value, Iterator | ValuesView):
        value = list(value)
    elif isinstance(value, Set | Mapping | os.PathLike):
        raise create_type_error(argument, value, "an array or a list")
    elif hasattr(value, "toarray"):
        raise create_type_error(argument, value, "a dense array; call its toarray method")
    elif getattr(value, "requires_grad", False):
        value = value.detach()
    try:
        if isinstance(value, list | tuple):
            return _convert_list(value)
        if is_masked_array(value):
            data = convert_to_array(argument, value.data)
            return np.ma.array(data, mask=value.mask) if np.ma.is_masked(value) else data
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"{argument} cannot be converted to an array: {error}") from None


def _convert_list(items: list[Any] | tuple[Any, ...]) -> NDArray[Any]:
    item_types = set(map(type, items))
    if any(hasattr(item_type, "mask") for item_type in item_types) and any(
        map(is_masked_array, items)
    ):
        return np.ma.stack(items)
    array = np.asarray(items)
    # NumPy converts a number or NaN beside a string to a string.
    return np.array(items, dtype=object) if array.dtype.kind in "US" else array


def convert_to_reals(argument: str, value: Any) -> NDArray[Any]:
    """Returns a plain array of real numbers. Masked elements, None and NA become NaN."""
    array = convert_to_array(argument, value)
    if is_masked_array(array):
        if array.dtype.kind in "biuf":
            return np.asarray(np.ma.filled(array.astype(np.float64), np.nan))
        array = np.where(np.ma.getmaskarray(array), np.array(None), array)
    if array.dtype.kind in "biuf":
        return np.asarray(array)
    if array.dtype != object:
        raise Error(f"{argument} has {describe_array(array)}; expected real numbers")
    reals = [_convert_to_real(argument, element) for element in array.flat]
    return np.array(reals, dtype=np.float64).reshape(array.shape)


def _convert_to_real(argument: str, element: Any) -> float:
    if is_missing(element):
        return math.nan
    if not is_real_number(element):
        raise Error(f"{argument} contains {element!r:.40}; expected real numbers")
    try:
        return float(element)
    except OverflowError:
        raise Error(f"{argument} contains a number beyond the range of float64") from None


def flatten_vector(array: NDArray[Any]) -> NDArray[Any]:
    """Returns a 1 x N or N x 1 array as one-dimensional, and any other array unchanged."""
    return array.reshape(-1) if array.ndim == 2 and 1 in array.shape else array


def convert_to_integer_vector(argument: str, value: Any) -> NDArray[Any]:
    array = flatten_vector(convert_to_reals(argument, value))
    if array.ndim != 1:
        raise Error(f"{argument} must be one-dimensional, but has shape {array.shape}")
    if array.dtype.kind == "i":
        return array
    is_integer = (np.abs(array) < 2.0**62) & (array == np.trunc(array))
    if not is_integer.all():
        index = np.argmin(is_integer)
        raise Error(f"{argument}[{index}] is {array[index]}; expected an integer")
    return array.astype(np.int64)


def require_iterable(argument: str, value: Any, expected: str) -> Iterable[Any]:
    supports_iteration = isinstance(value, Iterable) or hasattr(type(value), "__getitem__")
    if not supports_iteration or getattr(value, "ndim", None) == 0:
        raise create_type_error(argument, value, expected)
    return value  # type: ignore[no-any-return]


def convert_to_path(argument: str, value: Any) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise create_type_error(argument, value, "the path of a file")
    path = os.fsdecode(value)
    if "\0" in path:
        raise Error(f"{argument} contains a null character; expected the path of a file")
    return path
