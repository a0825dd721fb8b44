#pragma once

#include <vector>

#include "generator/cli/command.hpp"

namespace vitgen::cli {

// Each is defined in the file named after its command.
Command make_explain_command();
Command make_bench_command();
Command make_convert_command();
Command make_decode_command();
Command make_likelihood_command();
Command make_generate_command();
Command make_sample_command();
Command make_viterbi_command();
Command make_search_command();
// Both are in hmmer.cpp.
Command make_hmmsearch_command();
Command make_hmmscan_command();

/// Returns the commands in the order in which --help lists them.
std::vector<Command> make_all_commands();

}  // namespace vitgen::cli
