// usage: write_gpu_bundle DIRECTORY [small]
// Writes the bundle files that need the generator: the test cases and three generated decoders.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "generator/emit/cuda_source.hpp"
#include "generator/formats/model_reader.hpp"
#include "tests/cuda/model_cases.hpp"
#include "tests/cuda/profile_cases.hpp"
#include "tests/support/files.hpp"

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;

void write_binary_file(const fs::path& file, std::string_view bytes) {
  std::ofstream out(file, std::ios::binary);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out << bytes << std::flush;
}

void write_generated_files(const fs::path& output_directory,
                           const std::vector<GeneratedFile>& files) {
  for (const GeneratedFile& file : files)
    write_binary_file(output_directory / file.name, file.text);
}

void add_generated_cases(Archive& archive, const fs::path& output_directory) {
  const auto add_case = [&](const std::string& name, const ModelParameters& model_parameters,
                            std::size_t max_length) {
    const Model model = create_random_model(model_parameters);
    std::vector<std::size_t> lengths = make_assorted_lengths(11);
    lengths.push_back(max_length);
    add_model_case(archive, name, CasePurpose::shape, model,
                   create_random_batch(model, lengths, 1));
    write_generated_files(
        output_directory,
        cuda::generate_files(
            model, {.naming = {name, name},
                    .sum_product_directions = {Recurrence::forward, Recurrence::backward}}));
  };
  add_case("dense", {.state_count = 6}, 12'000);  // long enough to be chunked
  add_case("hubs", {.shape = GraphShape::hub, .state_count = 130, .symbol_count = 20}, 1000);
  const Profile profile =
      add_profile_case(archive, "profile", CasePurpose::shape, 210, Scoring::viterbi);
  write_generated_files(
      output_directory,
      cuda::generate_files(profile, {.naming = {"profile", "generated_profile"}}));
}

/// Adds the paper's models if the data is available, else seeded ones of the same shapes.
void add_paper_cases(Archive& archive, bool is_smoke_test) {
  const auto add_case = [&](const std::string& name, const Model& model) {
    const std::vector<std::size_t> lengths(3, is_smoke_test ? 40 : 3500);
    add_model_case(archive, name, CasePurpose::paper, model,
                   create_random_batch(model, lengths, 1));
  };
  if (has_data_directory() && !is_smoke_test) {
    const fs::directory_iterator model_iterator(get_data_path("paper/models"));
    for (const fs::path& file : std::set<fs::path>(begin(model_iterator), end(model_iterator))) {
      if (file.extension() == ".chmm") add_case("paper_" + file.stem().string(), read_model(file));
    }
    return;
  }
  for (std::uint32_t node_count = 100; node_count <= (is_smoke_test ? 100 : 2400);
       node_count += 100) {
    add_case(fmt::format("seeded_{}", node_count),
             create_random_model(
                 {.shape = GraphShape::hub, .state_count = node_count + 2, .symbol_count = 20}));
  }
}

void write_bundle(const fs::path& output_directory, bool is_smoke_test) {
  Archive archive;
  add_generated_cases(archive, output_directory);
  add_profile_case(archive, "ungapped", CasePurpose::shape, 210, Scoring::msv);
  if (!is_smoke_test) {
    for (const KernelShape& shape : get_kernel_shapes()) add_shape_case(archive, shape);
  }
  for (const std::uint32_t state_count : {8, 16, 32, 48, 64, 128, 256}) {
    const Model model = create_random_model({.state_count = state_count, .symbol_count = 20});
    add_model_case(archive, fmt::format("dense_{}", state_count), CasePurpose::dense, model,
                   create_random_batch(model, make_assorted_lengths(44), 1), {}, !is_smoke_test);
    if (is_smoke_test) break;
  }
  add_paper_cases(archive, is_smoke_test);
  for (const std::size_t node_count : {40, 100, 400, 1001, 2405}) {
    add_profile_case(archive, fmt::format("profile_{}", node_count), CasePurpose::make_profile,
                     node_count, Scoring::viterbi);
    if (is_smoke_test) break;
  }
  write_binary_file(output_directory / "cases.bin", {reinterpret_cast<const char*>(archive.data()),
                                                     archive.size() * sizeof(archive[0])});
}

}  // namespace
}  // namespace vitgen::test

int main(int argument_count, char** arguments) {
  try {
    if (argument_count < 2)
      throw std::invalid_argument("usage: write_gpu_bundle DIRECTORY [small]");
    vitgen::test::write_bundle(arguments[1], argument_count > 2);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "write_gpu_bundle: {}\n", error.what());
    return 1;
  }
}
