#include <string>
#include <vector>

#include "generator/cli/commands.hpp"
#include "generator/cli/hmmer_arguments.hpp"
#include "generator/cli/program.hpp"
#include "runtime/support/openmp.hpp"

int main(int argc, char** argv) {
  vitgen::unbind_calling_thread();
  const std::vector<vitgen::cli::Command> commands = vitgen::cli::make_all_commands();
  const std::vector<std::string> arguments =
      vitgen::cli::expand_hmmer_arguments(commands, {argv, argv + argc});
  std::vector<const char*> argument_pointers;
  argument_pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) argument_pointers.push_back(argument.c_str());
  return vitgen::cli::run_program(commands, argument_pointers);
}
