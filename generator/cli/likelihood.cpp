#include <memory>

#include "generator/cli/commands.hpp"
#include "generator/cli/decode/job.hpp"
#include "generator/cli/decode/pipeline.hpp"
#include "generator/cli/options.hpp"

namespace vitgen::cli {
namespace {

void run_likelihood(const JobArguments& job) {
  OutputFile out(job.output_path, collect_input_paths(job.model_path, job.input_paths));
  const Decoder decoder = create_job_decoder(job);
  write_report(decoder, create_job_inputs(job, decoder),
               {*make_likelihood_algorithm(decoder), *make_likelihood_formatter()},
               job.engine.runtime, out);
  out.commit_output();
}

}  // namespace

Command make_likelihood_command() {
  const auto arguments = std::make_shared<JobArguments>();
  Command command{"likelihood",
                  "Compute the log-likelihood of each sequence, summed over all paths",
                  {},
                  [arguments] { run_likelihood(*arguments); }};
  add_job_options(command, *arguments);
  return command;
}

}  // namespace vitgen::cli
