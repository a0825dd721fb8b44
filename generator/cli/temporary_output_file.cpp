#include "generator/cli/temporary_output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

namespace vitgen::cli {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler reads it
std::array<std::atomic<const char*>, 8> registered_paths{};

void remove_temporary_files() {
  for (const auto& registered_path : registered_paths) {
    if (const char* path = registered_path.load()) ::unlink(path);
  }
}

void handle_fatal_signal(int signal) {
  remove_temporary_files();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void install_cleanup_handlers() {
  // OpenMP calls exit if it cannot start a thread.
  static_cast<void>(std::atexit(remove_temporary_files));
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGABRT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2}) {
    // A signal that nohup or the shell has set to SIG_IGN must remain ignored.
    if (std::signal(signal, handle_fatal_signal) == SIG_IGN) {
      static_cast<void>(std::signal(signal, SIG_IGN));
    }
  }
}

/// linkat needs this path to name an O_TMPFILE file without special privileges.
std::string get_descriptor_path(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace

TemporaryOutputFile::TemporaryOutputFile(std::filesystem::path target_path)
    : target_path_(std::move(target_path)),
      temporary_path_(target_path_.parent_path() /
                      (".vitgen-" + std::to_string(std::random_device{}()))) {
  install_cleanup_handlers();
  for (auto& slot : registered_paths) {
    const char* expected = nullptr;
    if (!slot.compare_exchange_strong(expected, temporary_path_.c_str())) continue;
    slot_ = &slot;
    return;
  }
  throw std::logic_error("the number of open output files exceeds the limit of 8");
}

TemporaryOutputFile::~TemporaryOutputFile() {
  ::unlink(temporary_path_.c_str());
  *slot_ = nullptr;
}

PosixFile TemporaryOutputFile::create_file(const std::string& name) {
  const std::filesystem::path directory =
      target_path_.has_parent_path() ? target_path_.parent_path() : ".";
  if (const int descriptor = ::open(directory.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
      descriptor >= 0) {
    PosixFile file(descriptor, name, "create");
    is_unnamed_ = ::access(get_descriptor_path(descriptor).c_str(), F_OK) == 0;
    if (is_unnamed_) return file;
  }
  return {::open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), name,
          "create"};
}

void TemporaryOutputFile::commit_file(PosixFile& file) const {
  // linkat cannot replace a file, so link the hidden name and rename that.
  if (is_unnamed_ && ::linkat(AT_FDCWD, get_descriptor_path(file.get_descriptor()).c_str(),
                              AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    file.throw_errno_error("create");
  file.close();
  if (std::rename(temporary_path_.c_str(), target_path_.c_str()) != 0)
    file.throw_errno_error("create");
}

}  // namespace vitgen::cli
