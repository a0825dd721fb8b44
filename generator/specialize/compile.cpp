#include "generator/specialize/compile.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "generator/cache/archive.hpp"
#include "generator/cache/stopwatch.hpp"
#include "generator/specialize/embedded.hpp"
#include "generator/specialize/source.hpp"
#include "generator/specialize/toolchain.hpp"
#include "vitgen/error.hpp"

namespace vitgen {

template <>
struct MemberTraits<MachineCode> {
  static auto tie_fields(auto& code) {
    auto& [bytes, entry_offset] = code;
    return std::tie(bytes, entry_offset);
  }
};

namespace {

constexpr const char* kExportedFunctionName = "vitgen_entry";

Fingerprint compute_cache_key(const SpecializationRequest& request, Fingerprint key) {
  key.add_value(get_build_hash())
      .add_value(request.entry_name)
      .add_value(request.language)
      .add_value(request.isa);
  key.add_value(request.unroll_budget)
      .add_value(request.max_trip_count)
      .add_value(request.max_scratch_size)
      .add_value(request.preludes.size());
  for (const TemplateFile& file : request.preludes) key.add_value(file.text);
  for (const TemplateFile& file : request.templates) key.add_value(file.text);
  return key.add_value(define_macros(request.macros));
}

/// Generates an extern "C" function that takes two void pointers and calls the residual function,
/// casting them to the types of its two reference parameters.
std::string generate_entry_adapter(const SpecializationRequest& request) {
  return std::string(R"(
template <class Plan, class Job>
inline void vitgen_call(void (*entry)(const Plan&, Job&), const void* plan, const void* job) {
  entry(*static_cast<const Plan*>(plan), *(Job*)job);
}
extern "C" void )") +
         kExportedFunctionName + "(const void* plan, const void* job) { vitgen_call(" +
         request.entry_name + ", plan, job); }\n";
}

/// Copies `code` into new executable pages. They are never writable and executable at once (W^X).
void map_executable_code(const MachineCode& code, CompiledKernel& kernel) {
  const auto check_success = [](bool succeeded) {
    if (succeeded) return;
    throw Error("cannot map compiled code: " + std::generic_category().message(errno) +
                "; the generic engine does not require executable memory");
  };
  const std::size_t size = code.bytes.size();
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check_success(pages != MAP_FAILED);
  kernel.mapping = std::shared_ptr<void>(pages, [size](void* start) { munmap(start, size); });
  std::memcpy(pages, code.bytes.data(), size);
  check_success(mprotect(pages, size, PROT_READ | PROT_EXEC) == 0);
  auto* code_start = static_cast<char*>(pages);
  __builtin___clear_cache(code_start, code_start + size);
  kernel.function = reinterpret_cast<KernelFunction>(code_start + code.entry_offset);
}

}  // namespace

bool is_kernel_cached(const SpecializationRequest& request, const Fingerprint& plan_fingerprint) {
  return Cache::open_user_cache().has_entry(compute_cache_key(request, plan_fingerprint));
}

CompiledKernel compile_template(const SpecializationRequest& request,
                                const Fingerprint& plan_fingerprint) {
  CompiledKernel kernel;
  const MachineCode code = load_or_compute(compute_cache_key(request, plan_fingerprint), [&] {
    const Stopwatch stopwatch;
    const std::string source = create_translation_unit(request, specialize_template(request)) +
                               generate_entry_adapter(request);
    kernel.specialize_seconds = stopwatch.get_elapsed_seconds();
    MachineCode compiled_code =
        get_toolchain().compile_source(source, kExportedFunctionName, request.isa);
    kernel.compile_seconds = stopwatch.get_elapsed_seconds() - kernel.specialize_seconds;
    return compiled_code;
  });
  map_executable_code(code, kernel);
  return kernel;
}

}  // namespace vitgen
