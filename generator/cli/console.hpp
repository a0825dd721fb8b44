// Warnings and progress output on standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vitgen::cli {

/// Suppresses all later warnings and progress bars.
void enable_quiet_mode();

/// Prints "warning: <message>" as one line.
void print_warning(std::string_view message);

/// A progress bar that is drawn only on a terminal, after one second, and cleared on destruction.
class ProgressBar {
 public:
  /// `unit` is the plural name of the counted items, such as "symbols".
  explicit ProgressBar(std::string unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ProgressBar(ProgressBar&&) = delete;
  ProgressBar& operator=(ProgressBar&&) = delete;
  ~ProgressBar();

  /// `count` items are complete, or `fraction` of the job, if known. Redraws are rate-limited.
  void update_progress(std::uint64_t count, std::optional<double> fraction);

 private:
  using Clock = std::chrono::steady_clock;

  std::string unit_;
  bool is_enabled_;
  Clock::time_point start_time_ = Clock::now();
  Clock::time_point next_draw_time_ = start_time_ + std::chrono::seconds(1);
};

/// Clears the progress bar, if it is visible, so that other text can be written to the terminal.
void clear_progress_bar();

}  // namespace vitgen::cli
