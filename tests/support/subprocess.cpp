#include "tests/support/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ostream>
#include <system_error>
#include <utility>

#include "tests/support/files.hpp"

namespace vitgen::test {

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << "status " << result.exit_status << "\nstandard output:\n"
                << result.standard_output << "standard error:\n"
                << result.standard_error;
}

ProcessResult run_command(std::vector<std::string> command, std::string_view input) {
  TemporaryDirectory directory;
  const auto input_path = directory.write_file("in", input);
  const auto output_path = directory.write_file("out", "");
  const auto error_path = directory.write_file("err", "");

  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& argument : command) argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input_path.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_path.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());

  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(output_path),
          read_file(error_path)};
}

std::filesystem::path get_program_path() { return VITGEN_PROGRAM; }

ProcessResult run_vitgen(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), get_program_path());
  return run_command(std::move(arguments), input);
}

}  // namespace vitgen::test
