#include "generator/cli/options.hpp"

#include <algorithm>
#include <cmath>

#include "generator/cli/console.hpp"
#include "generator/engines/option_names.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::cli {
namespace {

int parse_integer_in_range(const std::string& text, int min_value, int max_value) {
  int value = 0;
  parse_value(text, value);
  if (value < min_value || value > max_value) {
    throw UsageError(text + " is outside the range " + std::to_string(min_value) + " to " +
                     std::to_string(max_value));
  }
  return value;
}

/// Parses a size such as 512M, 1.5GB or 64MiB into bytes. A number without a unit is in mebibytes
/// if it is below 2^20, and in bytes otherwise.
std::size_t parse_size(const std::string& text) {
  constexpr double kMegabyte = 1 << 20;
  double bytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  std::string unit;
  for (const char c : std::string_view(end)) {
    if (c != ' ') unit += to_lower(c);
  }
  if (unit.empty()) unit += bytes < kMegabyte ? 'm' : 'b';
  const std::size_t unit_exponent = std::string_view("bkmgt").find(unit[0]);
  const std::string suffix = unit.substr(1);
  if (error != std::errc{} || unit_exponent == std::string_view::npos ||
      !(suffix.empty() || suffix == "b" || suffix == "ib")) {
    throw UsageError("'" + text + "' is not a size such as 512M or 2G");
  }
  bytes = std::ldexp(bytes, 10 * static_cast<int>(unit_exponent));
  if (!(bytes >= kMinMemoryOption && bytes <= kMaxMemoryOption)) {
    throw UsageError(text + " is outside the range 1M to 64T");
  }
  return static_cast<std::size_t>(bytes);
}

}  // namespace

Option make_engine_option(Engine& engine) {
  return make_choice_option("--engine", engine, {kEngineNames.begin(), kEngineNames.end()},
                            "auto selects generated or generic, whichever will finish first");
}

Option make_level_option(std::optional<int>& level) {
  return {"--level", "auto|N", "The specialisation level; auto selects the fastest",
          [&level](const std::string& text) {
            level = text == "auto"
                        ? std::nullopt
                        : std::optional(parse_integer_in_range(text, 0, kMaxLevelOption));
          }};
}

Option make_precision_option(bool& use_float64) {
  return make_choice_option("--precision", use_float64,
                            {kPrecisionNames.begin(), kPrecisionNames.end()},
                            "f64 runs every step in float64");
}

Option make_kernel_option(std::optional<KernelKind>& kernel) {
  return make_choice_option("--kernel", kernel, {kKernelNames.begin(), kKernelNames.end()},
                            "Use only this kernel");
}

Option make_threads_option(int& requested_thread_count) {
  return {"--threads", "N", "The thread count; default: all CPUs available to the process",
          [&requested_thread_count](const std::string& text) {
            requested_thread_count = parse_integer_in_range(text, 1, kMaxThreadsOption);
          }};
}

Option make_isa_option(std::optional<Isa>& isa) {
  return {"--isa", "auto|avx512|avx2|sse2|neon", "The SIMD instruction set; auto selects the best",
          [&isa](const std::string& text) {
            isa = text == "auto" ? std::nullopt : std::optional(parse_isa(text));
          }};
}

Option make_memory_option(std::size_t& bytes) {
  return {"--memory", "SIZE", "The memory limit, excluding the model; default 512M",
          [&bytes](const std::string& text) { bytes = parse_size(text); }};
}

void add_engine_options(Command& command, EngineOptions& options) {
  command.options.insert(
      command.options.end(),
      {make_engine_option(options.engine), make_level_option(options.level),
       make_precision_option(options.use_float64), make_kernel_option(options.kernel),
       make_threads_option(options.runtime.threads), make_isa_option(options.runtime.isa),
       make_memory_option(options.runtime.memory)});
}

Option make_model_argument(std::string& path) {
  return make_positional_argument("MODEL", path,
                                  "A JSON, .chmm or Mahout model, which may be compressed");
}

std::vector<std::string> collect_input_paths(const std::string& model,
                                             std::vector<std::string> inputs) {
  inputs.push_back(model);
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("standard input can be read only once");
  return inputs;
}

Option make_output_option(std::string& path) {
  return make_option("-o,--output", "FILE", path,
                     "Write to FILE, which is created atomically on success");
}

Option make_quiet_option() {
  return {"-q,--quiet", "", "No warnings and no progress bar",
          [](const std::string&) { enable_quiet_mode(); }, Option::Arity::none};
}

}  // namespace vitgen::cli
