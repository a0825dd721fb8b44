// Options that several commands share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "generator/cli/command.hpp"
#include "generator/engines/engine.hpp"

namespace vitgen::cli {

Option make_engine_option(Engine& engine);
Option make_level_option(std::optional<int>& level);
Option make_precision_option(bool& use_float64);
Option make_kernel_option(std::optional<KernelKind>& kernel);
Option make_threads_option(int& requested_thread_count);
Option make_isa_option(std::optional<Isa>& isa);
Option make_memory_option(std::size_t& bytes);
/// Adds all of the options above to `command`.
void add_engine_options(Command& command, EngineOptions& options);

Option make_model_argument(std::string& path);

/// Returns `inputs` and `model` as one list, for OutputFile's overwrite check. Throws UsageError if
/// standard input ("-") occurs more than once.
std::vector<std::string> collect_input_paths(const std::string& model,
                                             std::vector<std::string> inputs);

/// `-o FILE`, for OutputFile.
Option make_output_option(std::string& path);
/// `--quiet`, which suppresses print_warning and ProgressBar.
Option make_quiet_option();

}  // namespace vitgen::cli
