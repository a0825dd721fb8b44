#pragma once

#include <clang/AST/Decl.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "generator/specialize/clang/value.hpp"

namespace vitgen::partial {

/// Maps a template variable to its static `value` or, if it is dynamic, to residual `code`.
struct Binding {
  const clang::Decl* variable = nullptr;
  std::optional<Value> value{};
  std::string code{};
};

/// The stack of bindings of the variables in scope, innermost last.
class Environment {
 public:
  /// Its destructor removes the bindings that were added since its construction.
  class Scope {
   public:
    explicit Scope(Environment& environment)
        : bindings_(&environment.bindings_), initial_binding_count_(bindings_->size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    Scope(Scope&&) = delete;
    Scope& operator=(Scope&&) = delete;
    ~Scope() { bindings_->resize(initial_binding_count_); }

   private:
    std::vector<Binding>* bindings_;
    std::size_t initial_binding_count_;
  };

  void add_binding(Binding binding) { bindings_.push_back(std::move(binding)); }

  /// Returns the innermost binding of `variable`, or null if it is not a local variable.
  [[nodiscard]] const Binding* find_binding(const clang::Decl* variable) const {
    const auto found =
        std::find_if(bindings_.rbegin(), bindings_.rend(),
                     [&](const Binding& binding) { return binding.variable == variable; });
    return found == bindings_.rend() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_name_in_use(const std::string& name) const {
    return std::any_of(bindings_.begin(), bindings_.end(),
                       [&](const Binding& binding) { return binding.code == name; });
  }

  /// Detects unbounded recursion of a helper function by the number of bindings.
  [[nodiscard]] bool exceeds_binding_limit() const { return bindings_.size() > 1000; }

 private:
  std::vector<Binding> bindings_;
};

}  // namespace vitgen::partial
