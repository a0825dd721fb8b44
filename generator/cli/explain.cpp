#include <memory>

#include "generator/cli/commands.hpp"
#include "generator/cli/console.hpp"
#include "generator/cli/options.hpp"
#include "generator/cli/output_file.hpp"
#include "generator/formats/hmmer.hpp"
#include "generator/formats/model_reader.hpp"
#include "generator/reports/explain_model.hpp"
#include "generator/reports/pass_dump.hpp"
#include "generator/reports/profile_explanation.hpp"

namespace vitgen::cli {
namespace {

struct ExplainArguments {
  std::string model_path;
  std::string output_path;
  bool dot = false;
  bool dumps_passes = false;
  EngineOptions engine;
};

void run_explain(const ExplainArguments& arguments) {
  const EngineOptions& engine = arguments.engine;
  if (arguments.dot && arguments.dumps_passes)
    throw UsageError("--dot and --dump-passes exclude each other");
  ByteSource source = ByteSource::open_file(arguments.model_path);
  OutputFile out(arguments.output_path, {&arguments.model_path, 1});
  if (is_profile_file(source)) {
    if (engine.level) throw UsageError("--level does not apply to a profile; omit it");
    if (arguments.dumps_passes)
      throw UsageError("--dump-passes does not apply to a profile; omit it");
    const Isa isa = engine.runtime.get_effective_isa();
    ProfileReader reader(std::move(source));
    for (bool is_first = true; const auto profile = reader.read_next_profile(); is_first = false) {
      if (!is_first) out.write_text("\n");
      out.write_text(arguments.dot ? format_profile_as_dot(*profile)
                                   : explain_profile(*profile, isa, engine.use_float64));
    }
  } else {
    const Model model = read_model(source, print_warning);
    out.write_text(arguments.dot            ? format_model_as_dot(model)
                   : arguments.dumps_passes ? dump_passes(model, engine)
                                            : explain_model(model, engine));
  }
  out.commit_output();
}

}  // namespace

Command make_explain_command() {
  const auto arguments = std::make_shared<ExplainArguments>();
  return {
      "explain",
      "Show the structure found in a model, and the plans chosen for it",
      {make_model_argument(arguments->model_path),
       make_flag("--dot", arguments->dot, "Write a Graphviz graph of the model instead"),
       make_flag("--dump-passes", arguments->dumps_passes,
                 "Write the transition graph after each planner pass instead"),
       make_level_option(arguments->engine.level), make_isa_option(arguments->engine.runtime.isa),
       make_precision_option(arguments->engine.use_float64),
       make_output_option(arguments->output_path), make_quiet_option()},
      [arguments] { run_explain(*arguments); }};
}

}  // namespace vitgen::cli
