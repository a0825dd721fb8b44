#include "generator/cli/commands.hpp"

namespace vitgen::cli {

std::vector<Command> make_all_commands() {
  std::vector<Command> commands;
  commands.push_back(make_decode_command());
  commands.push_back(make_likelihood_command());
  commands.push_back(make_search_command());
  commands.push_back(make_hmmsearch_command());
  commands.push_back(make_hmmscan_command());
  commands.push_back(make_explain_command());
  commands.push_back(make_bench_command());
  commands.push_back(make_generate_command());
  commands.push_back(make_convert_command());
  commands.push_back(make_sample_command());
  commands.push_back(make_viterbi_command());
  return commands;
}

}  // namespace vitgen::cli
