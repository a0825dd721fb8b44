// Likelihoods and posteriors of models with emission distributions.
#include "tests/emissions/random_distribution.hpp"
#include "tests/sum_product/sum_product_cases.hpp"

namespace vitgen::test {
namespace {

SumProductCases create_cases(const Model& model,
                             const std::vector<std::vector<double>>& feature_arrays) {
  std::vector<TestSequence> inputs;
  std::vector<TestSequence> score_inputs;
  for (const std::vector<double>& features : feature_arrays) {
    inputs.push_back({.scores = features, .column_count = model.distribution.feature_count});
    score_inputs.push_back({.scores = compute_expected_log_densities(model, features),
                            .column_count = model.states.size()});
  }
  return {model, inputs, convert_to_score_model(model), score_inputs};
}

TEST(SumProductDistributions, EveryTypeAndShapeWithMissingFeatures) {
  const std::vector<ModelParameters> graphs = create_parameter_sets({2, 7}, 26);
  std::size_t case_index = 0;
  for (const DistributionParameters& parameters : list_distributions({1, 5})) {
    const ModelParameters& graph = graphs[case_index++ % graphs.size()];
    SCOPED_TRACE(testing::Message() << parameters << "; " << graph);
    const Model model = create_distribution_model(parameters, graph);
    ASSERT_NO_FATAL_FAILURE(
        create_cases(model, {sample_features(model, 1, 1), sample_features(model, 65, 2, 0.2),
                             sample_features(model, 200, 3)})
            .expect_all_kernels_match());
  }
}

// The means are near 1e6, the variances near 0.01, and the outliers 1e4 standard deviations away.
TEST(SumProductDistributions, LargeMeansSmallVariancesAndOutliers) {
  for (const GraphShape shape : {GraphShape::self_loop_dominant, GraphShape::left_to_right}) {
    for (DistributionParameters parameters : list_distributions({2})) {
      if (parameters.type != DistributionType::gaussian) continue;
      parameters.offset = 1e6;
      parameters.scale = 0.1;
      SCOPED_TRACE(testing::Message() << parameters << "; " << get_shape_name(shape));
      const Model model = create_distribution_model(parameters, {.shape = shape, .state_count = 3});
      const std::vector<double> features = sample_features(model, 4000, 1);
      std::vector<double> with_outliers = features;
      for (const std::size_t index : {1, 3000, 7999}) with_outliers[index] += 1e3;
      ASSERT_NO_FATAL_FAILURE(
          create_cases(model, {features, with_outliers}).expect_all_kernels_match());
    }
  }
}

}  // namespace
}  // namespace vitgen::test
