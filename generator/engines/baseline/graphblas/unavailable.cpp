#include "generator/engines/baseline/graphblas/graphblas.hpp"
#include "vitgen/error.hpp"

namespace vitgen {

std::shared_ptr<const Runner> make_graphblas_runner(const Model& /*model*/,
                                                    const GraphblasOptions& /*graphblas*/,
                                                    const Options& /*options*/) {
  throw Error(
      "vitgen was built without GraphBLAS; install libgraphblas-dev and rebuild, "
      "or choose another engine");
}

bool is_built_with_graphblas() { return false; }

}  // namespace vitgen
