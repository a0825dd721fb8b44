// Array access through NumPy's C API, which takes nanoseconds. The buffer and DLPack protocols take
// longer than decoding a sentence.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL vitgen_numpy_api
#ifndef VITGEN_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace vitgen::python {

namespace nb = nanobind;

/// Takes ownership of the new reference `result`. If null, throws the pending Python error.
inline nb::object steal_or_throw(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline PyArrayObject* cast_to_array(nb::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

template <class T>
constexpr int kTypeNumber = std::is_same_v<T, double>          ? NPY_FLOAT64
                            : std::is_same_v<T, std::int64_t>  ? NPY_INT64
                            : std::is_same_v<T, std::uint32_t> ? NPY_UINT32
                            : std::is_same_v<T, std::uint8_t>  ? NPY_UINT8
                            : std::is_same_v<T, std::int32_t>  ? NPY_INT32
                                                               : NPY_NOTYPE;

/// A contiguous one-dimensional NumPy array.
template <class T>
struct NumpyVector {
  static_assert(kTypeNumber<T> != NPY_NOTYPE);

  /// Allocates `size` uninitialized elements.
  explicit NumpyVector(std::size_t size) {
    const auto length = static_cast<npy_intp>(size);
    array = steal_or_throw(PyArray_SimpleNew(1, &length, kTypeNumber<T>));
  }

  /// Copies `values`.
  template <class Other>
  explicit NumpyVector(const std::vector<Other>& values) : NumpyVector(values.size()) {
    std::ranges::copy(values, get_span().begin());
  }

  /// References `values` if it is a contiguous array of T; otherwise copies it with C casts.
  explicit NumpyVector(nb::handle values)
      : array(steal_or_throw(PyArray_FROMANY(values.ptr(), kTypeNumber<T>, 1, 1,
                                             NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST))) {}

  [[nodiscard]] std::span<T> get_span() const {
    return {static_cast<T*>(PyArray_DATA(cast_to_array(array))),
            static_cast<std::size_t>(PyArray_DIM(cast_to_array(array), 0))};
  }

  nb::object array;
};

}  // namespace vitgen::python
