#pragma once

#include <map>
#include <string>

#include "generator/model/model.hpp"
#include "tests/package/project.hpp"

namespace vitgen::test {

/// The project in tests/package/consumer, built with the given models.
class ConsumerProject : public Project {
 public:
  explicit ConsumerProject(const std::map<std::string, Model>& models);

  void set_model(const std::string& name, const Model& model);

  /// Expects every model's results to match the oracle on `isa` or, if `isa` is empty, on the
  /// instruction set that the program selects. `emulator` is prepended to the command line.
  void expect_results_match_oracle(const std::string& isa, const ArgumentList& emulator = {}) const;

 private:
  std::map<std::string, Model> models_;
};

/// Models whose shapes cover every kernel form. `tiny` has two states. `odd` has state names that
/// would be parsed as C++ code if they were not escaped.
std::map<std::string, Model> make_assorted_models();

}  // namespace vitgen::test
