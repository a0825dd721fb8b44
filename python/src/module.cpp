#define VITGEN_IMPORTS_NUMPY
#include <nanobind/stl/string.h>

#include <exception>
#include <string>

#include "generator/cache/fingerprint.hpp"
#include "python/src/bindings.hpp"
#include "python/src/numpy.hpp"

namespace vitgen::python {
namespace {

std::string compute_array_fingerprint(nb::handle values) {
  const nb::object array = steal_or_throw(PyArray_FROM_OF(values.ptr(), NPY_ARRAY_C_CONTIGUOUS));
  const std::span bytes(static_cast<const std::byte*>(PyArray_DATA(cast_to_array(array))),
                        PyArray_NBYTES(cast_to_array(array)));
  const nb::gil_scoped_release gil_release;
  return Fingerprint().add_value(bytes).format_hex();
}

/// Raises `error_type` for a vitgen::Error, whose message may quote a path that is not UTF-8.
void translate_error(const std::exception_ptr& exception, void* error_type) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    const std::string text = error.what();
    const nb::object message =
        steal_or_throw(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
    PyErr_SetObject(static_cast<PyObject*>(error_type), message.ptr());
  }
}

}  // namespace
}  // namespace vitgen::python

NB_MODULE(_core, module) {
  using namespace vitgen::python;  // NOLINT(google-build-using-namespace): the macro must be global
  if (_import_array() < 0) throw nb::python_error();
  // Decoders in caches and globals legitimately outlive the interpreter, so they are not leaks.
  nb::set_leak_warnings(false);
  module.attr("__version__") = VITGEN_VERSION;
  const nb::exception<vitgen::Error> error(module, "Error", PyExc_ValueError);
  nb::register_exception_translator(translate_error, error.ptr());
  error.attr("__module__") = "vitgen";
  error.attr("__doc__") = "An invalid model, input or option, or a missing resource.";
  module.def("compute_fingerprint", &compute_array_fingerprint);
  bind_model(module);
  bind_decoder(module);
  bind_record_blocks(module);
  bind_search(module);
  bind_hmmsearch(module);
}
