#include "runtime/io/feature_text_reader.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/core/field_values.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

std::optional<double> parse_feature(std::string_view token) {
  const std::optional<double> value = parse_real(token);
  return !value && is_missing_marker(token) ? std::numeric_limits<double>::quiet_NaN() : value;
}

class FeatureTextReader final : public RecordReader {
 public:
  explicit FeatureTextReader(ByteSource source) : RecordReader(std::move(source)) {
    step_bytes_ = sizeof(double);
    source_.check_text_encoding();
  }

 private:
  bool start_record() override {
    const bool has_record = source_.skip_whitespace();
    line_number_ = source_.get_line_number();
    return has_record;
  }

  std::size_t read_available_steps(std::byte* steps, std::size_t /*capacity*/) override {
    if (!source_.skip_whitespace() || source_.get_line_number() != line_number_) {
      end_record();
      return 0;
    }
    const std::string_view token = source_.read_token();
    const std::optional<double> value = parse_feature(token);
    if (!value)
      throw_record_error(line_number_, "expected a number, but found " + quote_text(token));
    std::memcpy(steps, &*value, sizeof(double));
    return 1;
  }

  std::uint64_t line_number_ = 0;
};

}  // namespace

bool is_single_feature_line(std::string_view text) {
  text = trim_white_space(text);
  const std::string_view first_token(text.begin(), std::ranges::find_if(text, is_space));
  return find_line_end(text) == text.size() && first_token.size() < text.size() &&
         parse_feature(first_token);
}

std::unique_ptr<RecordReader> create_feature_text_reader(ByteSource source) {
  return std::make_unique<FeatureTextReader>(std::move(source));
}

}  // namespace vitgen
