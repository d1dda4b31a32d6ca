#include "apps/experiments/comparison.h"

#include "apps/experiments/tables.h"
#include "support/files.h"

namespace pathvg {
namespace {

using experiments::TableFormat;

experiments::ScoredRun scored_run(const std::string& folder, double rate, int seed, double accuracy, int fold = 0) {
  return {.folder = "/runs/" + folder,
          .settings = {{"lr", rate}},
          .seed = seed,
          .fold = fold,
          .results = {{"splits", {{"test", {{"count", 10}, {"Acc@0.50", accuracy}}}}}}};
}

experiments::Comparison compared(std::vector<experiments::ScoredRun> runs, const std::string& metric = "acc@0.5") {
  return {experiments::group_by_recipe(std::move(runs)), {metric}};
}

experiments::Comparison two_recipes(const std::string& name) {
  return compared({scored_run("a-1", 1, 1, 0.5), scored_run("a-2", 1, 2, 0.7), scored_run(name + "-2", 2, 2, 0.6),
                   scored_run(name + "-1", 2, 1, 0.5)});
}

TEST(Spread, HasTheIntervalsOfATableOfStudentsT) {
  for (const auto& [count, t] : {std::pair{2, 12.7062}, {3, 4.3027}, {4, 3.1824}, {5, 2.7764}, {30, 2.0452}}) {
    std::vector<double> values(count);
    values[0] = count;  // The mean is then 1, and so is its standard error.
    const metrics::Spread spread(values);
    EXPECT_DOUBLE_EQ(spread.mean, 1);
    EXPECT_NEAR(spread.margin.value_or(0), t, 1e-4);
  }
  EXPECT_FALSE(metrics::Spread(std::vector{1.0}).deviation);
}

TEST(Recipes, AreNamedByWhatTheirFoldersShare) {
  const auto name = [](const std::string& first, const std::string& second) {
    return experiments::group_by_recipe({scored_run(first, 1, 1, 0), scored_run(second, 1, 2, 0)}).at(0).name;
  };
  EXPECT_EQ(name("dense_seed1", "dense_seed12"), "dense");
  EXPECT_EQ(name("r50-f0-s1-test", "r50-f1-s2-test"), "r50-test");
  EXPECT_EQ(name("fold0/cells", "fold1/cells"), "cells");
  EXPECT_EQ(name("dense/1", "dense/2"), "dense");
  EXPECT_EQ(name("glands1", "glands2"), "glands");
  EXPECT_EQ(name("monday", "friday"), "monday and 1 more");
}

TEST(Comparison, PairsRunsBySeed) {
  EXPECT_EQ(format_comparison(two_recipes("b"), TableFormat::text),
            "Recipe            Runs     test Acc@0.50\n"
            "a                    2     60.00 ± 14.14\n"
            "b                    2      55.00 ± 7.07\n"
            "b minus a            2      -5.00 ± 7.07\n"
            "its 95% interval        -68.53 to +58.53\n"
            "\nb has lr 2.0 instead of 1.0\n");
}

TEST(Comparison, LeavesUnpairedRunsOutOfTheDifference) {
  const auto figures =
      compared({scored_run("a", 1, 1, 0.5), scored_run("b1", 2, 1, 0.75), scored_run("b2", 2, 1, 0.25, 1)}).figures;
  const Json second = figures.at(1).to_json();
  EXPECT_EQ(second["mean"], 0.5);
  EXPECT_EQ(second["pairs"], 1);
  EXPECT_EQ(second["difference"], 0.25);
  EXPECT_EQ(second["difference_low"], nullptr);
}

TEST(Comparison, KeepsNamesAsTextInEveryFormat) {
  const experiments::Comparison comparison = two_recipes(R"(=x_5%|<b>\&)");
  EXPECT_THAT(format_comparison(comparison, TableFormat::csv), HasSubstr(R"("'=x_5%|<b>\&","test")"));
  EXPECT_THAT(format_comparison(comparison, TableFormat::markdown), HasSubstr(R"(| =x\_5%\|\<b\>\\\& | 2 |)"));
  EXPECT_THAT(format_comparison(comparison, TableFormat::latex),
              HasSubstr(R"(=x\_5\%\textbar{}\textless{}b\textgreater{}\textbackslash{}\& & 2 & 55.00 $\pm$ 7.07 \\)"));
}

TEST(Comparison, RefusesWhatWouldMisleadInATable) {
  const experiments::ScoredRun first = scored_run("a", 1, 1, 0.5);
  experiments::ScoredRun second = scored_run("b", 1, 2, 0.5);
  EXPECT_THAT(refusal([&] { compared({first, first}); }), HasSubstr("one measurement"));
  EXPECT_THAT(refusal([&] { compared({first}, "AP50"); }), HasSubstr("it has Acc@0.50"));
  second.results["splits"]["test"]["count"] = 9;
  EXPECT_THAT(refusal([&] { compared({first, second}); }), HasSubstr("different rows"));
  second.results["splits"]["val"] = second.results["splits"]["test"];
  EXPECT_THAT(refusal([&] { compared({first, second}); }), HasSubstr("/runs/a: has no scores on val"));
}

}  // namespace
}  // namespace pathvg
