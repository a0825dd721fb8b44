#include "runtime/io/file_name.hpp"

#include <algorithm>

#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

std::string get_last_extension(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  std::ranges::transform(extension, extension.begin(), to_lower);
  return extension;
}

}  // namespace

bool has_compression_extension(std::string_view path) {
  const std::string extension = get_last_extension(path);
  return extension == ".gz" || extension == ".bgz" || extension == ".zst" || extension == ".xz" ||
         extension == ".bz2";
}

std::string get_file_extension(std::string_view path) {
  return get_last_extension(has_compression_extension(path) ? path.substr(0, path.rfind('.'))
                                                            : path);
}

}  // namespace vitgen
