// GraphBLAS is 180 MB and most runs do not use it, so it is loaded with dlopen on first use.
#pragma once

extern "C" {
#include <GraphBLAS.h>
}

namespace vitgen::graphblas {

/// Returns the address of the library's function or object `name`. Throws Error if it is missing.
void* find_symbol(const char* name);

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define VITGEN_IMPORT(name) \
  decltype(::name)& name = *reinterpret_cast<decltype(&::name)>(find_symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)

/// The GraphBLAS symbols that vitgen uses, under their original names.
struct Library {
  VITGEN_IMPORT(GrB_init);
  VITGEN_IMPORT(GrB_ALL);
  VITGEN_IMPORT(GrB_FP32);
  VITGEN_IMPORT(GrB_FP64);
  VITGEN_IMPORT(GrB_PLUS_FP32);
  VITGEN_IMPORT(GrB_PLUS_FP64);
  VITGEN_IMPORT(GrB_MIN_PLUS_SEMIRING_FP32);
  VITGEN_IMPORT(GrB_MIN_PLUS_SEMIRING_FP64);
#if GxB_IMPLEMENTATION_MAJOR >= 8
  VITGEN_IMPORT(GxB_Context_new);
  VITGEN_IMPORT(GxB_Context_free);
  VITGEN_IMPORT(GxB_Context_set_INT32);
  VITGEN_IMPORT(GxB_Context_engage);
  VITGEN_IMPORT(GxB_Context_disengage);
#else
  VITGEN_IMPORT(GrB_Descriptor_new);
  VITGEN_IMPORT(GrB_Descriptor_free);
  VITGEN_IMPORT(GxB_Desc_set);
#endif
  VITGEN_IMPORT(GrB_BinaryOp_new);
  VITGEN_IMPORT(GrB_Monoid_new_FP64);
  VITGEN_IMPORT(GrB_Semiring_new);
  VITGEN_IMPORT(GrB_Matrix_new);
  VITGEN_IMPORT(GrB_Matrix_free);
  VITGEN_IMPORT(GrB_Matrix_build_FP64);
  VITGEN_IMPORT(GrB_Matrix_wait);
  VITGEN_IMPORT(GxB_Matrix_diag);
  VITGEN_IMPORT(GrB_Vector_new);
  VITGEN_IMPORT(GrB_Vector_free);
  VITGEN_IMPORT(GrB_Vector_clear);
  VITGEN_IMPORT(GxB_Vector_iso);
  VITGEN_IMPORT(GrB_Vector_build_FP64);
  VITGEN_IMPORT(GrB_Vector_wait);
  VITGEN_IMPORT(GrB_Vector_extractTuples_FP64);
  VITGEN_IMPORT(GrB_Vector_assign);
  VITGEN_IMPORT(GrB_Vector_eWiseMult_BinaryOp);
  VITGEN_IMPORT(GrB_mxm);
  VITGEN_IMPORT(GrB_mxv);
};

#undef VITGEN_IMPORT

/// Loads and initializes the library on the first call. Throws Error if it is not installed.
const Library& get_library();

/// Throws Error for GrB_OUT_OF_MEMORY, and std::logic_error for any other `info` but GrB_SUCCESS.
void check_status(GrB_Info info);

}  // namespace vitgen::graphblas
