#include "generator/cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

namespace vitgen::cli {
namespace {

struct ConsoleState {
  std::atomic<bool> is_quiet{false};
  std::atomic<bool> is_bar_visible{false};
};

ConsoleState& get_console_state() {
  static ConsoleState state;
  return state;
}

void write_to_stderr(const std::string& text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

}  // namespace

void enable_quiet_mode() { get_console_state().is_quiet = true; }

void print_warning(std::string_view message) {
  if (get_console_state().is_quiet) return;
  clear_progress_bar();
  write_to_stderr(fmt::format("warning: {}\n", message));
}

void clear_progress_bar() {
  if (get_console_state().is_bar_visible.exchange(false)) write_to_stderr("\r\033[K");
}

ProgressBar::ProgressBar(std::string unit)
    : unit_(std::move(unit)),
      is_enabled_(!get_console_state().is_quiet && ::isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() { clear_progress_bar(); }

void ProgressBar::update_progress(std::uint64_t count, std::optional<double> fraction) {
  if (!is_enabled_) return;
  const Clock::time_point now = Clock::now();
  if (now < next_draw_time_) return;
  next_draw_time_ = now + std::chrono::milliseconds(100);

  const double seconds = std::chrono::duration<double>(now - start_time_).count();
  std::string line =
      fmt::format("{:.3g} {} in {:.0f} s", static_cast<double>(count), unit_, seconds);
  if (fraction && *fraction > 0) {
    constexpr std::size_t kBarWidth = 24;
    const double completed_fraction = std::min(*fraction, 1.0);
    const std::string bar(static_cast<std::size_t>(completed_fraction * kBarWidth), '#');
    line = fmt::format("[{:<{}}] {:3.0f}%  {}, {:.0f} s left", bar, kBarWidth,
                       100 * completed_fraction, line,
                       seconds * (1 - completed_fraction) / completed_fraction);
  }
  write_to_stderr("\r" + line + "\033[K");
  get_console_state().is_bar_visible = true;
}

}  // namespace vitgen::cli
