#include "generator/cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <iostream>
#include <new>

namespace vitgen::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsageError = 2;

void register_option(CLI::App& app, const Option& option) {
  const auto handle_values = [&option](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) option.value_callback(value);
    } catch (const std::runtime_error& error) {
      throw UsageError(option.names.substr(option.names.rfind(',') + 1) + ": " + error.what());
    }
    return true;
  };
  if (option.arity == Option::Arity::none) {
    app.add_flag_callback(option.names, [handle_values] { handle_values({""}); }, option.help);
    return;
  }
  CLI::Option* cli_option = app.add_option(option.names, handle_values, option.help);
  cli_option->type_name(option.value_name)->required(option.required);
  if (option.arity == Option::Arity::multiple) {
    cli_option->expected(1, -1)->allow_extra_args();
  } else if (option.names.starts_with('-')) {
    cli_option->take_last();
  }
}

void check_command_name(const std::vector<Command>& commands, std::string_view name) {
  std::string command_names;
  for (const Command& command : commands) {
    if (command.name == name) return;
    command_names += (command_names.empty() ? "" : ", ") + command.name;
  }
  throw UsageError("unknown command " + quote_text(name) + "; the commands are " + command_names);
}

int dispatch_command(const std::vector<Command>& commands, std::span<const char* const> arguments) {
  CLI::App app("vitgen: a compiler for hidden Markov models", "vitgen");
  app.set_version_flag("--version", "vitgen " VITGEN_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) register_option(*subcommand, option);
  }
  if (arguments.size() > 1 && arguments[1][0] != '-') check_command_name(commands, arguments[1]);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    command.handler();
    return 0;
  }
  std::cerr << app.help();
  return kExitUsageError;
}

/// If the parent closed a standard stream, the next opened file would reuse its descriptor, and
/// warnings could be written into the results. The O_PATH placeholder fails on read and write.
void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/", O_PATH);
  }
}

}  // namespace

int run_program(const std::vector<Command>& commands, std::span<const char* const> arguments) {
  // A closed pipe terminates the program silently, regardless of the inherited disposition.
  // Exceeding the file size limit is reported as a write error, like a full disk.
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  reserve_standard_descriptors();
  try {
    return dispatch_command(commands, arguments);
  } catch (const UsageError& error) {
    std::cerr << "vitgen: " << error.what() << "; see --help\n";
    return kExitUsageError;
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "vitgen: out of memory; free memory, or reduce --memory or --level\n";
  } catch (const std::exception& error) {
    std::cerr << "vitgen: internal error: " << error.what() << "; please report it\n";
  }
  return kExitFailure;
}

}  // namespace vitgen::cli
