#include "apps/experiments/comparison.h"

#include <map>
#include <set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "data/splits/folds.h"

namespace pathvg::experiments {
namespace {

constexpr int comparison_format_version = 1;

/// The key under which a run has a metric for a split.
std::string metric_key(const ScoredRun& run, const std::string& split, const std::string& metric) {
  // Acc@0.5 and "mean IoU" are how people write Acc@0.50 and Mean_iou.
  const std::string wanted = letters_and_digits(metric);
  std::vector<std::string> keys;
  for (const auto& [key, value] : run.results["splits"][split].items()) {
    if (!value.is_number_float()) continue;
    if (letters_and_digits(key) == wanted || (key.starts_with("Acc") && letters_and_digits(key) == wanted + "0"))
      return key;
    keys.push_back(key);
  }
  refuse("{}: {} has no score \"{}\"; it has {}", run.folder.string(), split, metric, fmt::join(keys, ", "));
}

double score_of(const ScoredRun& run, const std::string& split, const std::string& metric) {
  return run.results["splits"][split][metric_key(run, split, metric)];
}

void require_same_splits(const Recipe& recipe) {
  for (const ScoredRun& one : recipe.runs) {
    for (const auto& [run, other] : {std::pair{&one, &recipe.runs.front()}, {&recipe.runs.front(), &one}}) {
      for (const auto& [split, scores] : other->results["splits"].items()) {
        if (!run->results["splits"].contains(split))
          refuse("{}: has no scores on {}, as {} has; evaluate both with the same --test_split", run->folder.string(),
                 split, other->folder.string());
      }
    }
  }
}

/// Names the rows that a run's split should hold. The split "fold" differs from one fold to another.
std::string rows_of_split(const ScoredRun& run, const std::string& split) {
  if (split != datasets::fold_split_name) return split;
  return fmt::format("fold {} of {}", run.fold, run.settings.value("folds", 0));
}

void require_same_rows(const std::vector<Recipe>& recipes) {
  std::map<std::string, const ScoredRun*> first_scored;
  const auto fingerprint = [](const ScoredRun& run, const std::string& split) {
    const Json all = run.results.value("fingerprints", Json());
    return all.contains(split) ? all[split] : Json();
  };
  for (const Recipe& recipe : recipes) {
    for (const ScoredRun& run : recipe.runs) {
      for (const auto& [split, scores] : run.results["splits"].items()) {
        const ScoredRun& first = *first_scored.try_emplace(rows_of_split(run, split), &run).first->second;
        const Json& first_count = first.results["splits"][split]["count"];
        if (scores["count"] != first_count)
          refuse("{} has {} rows for {}, but {} for {}; scores on different rows cannot be compared", split,
                 scores["count"].dump(), run.folder.string(), first_count.dump(), first.folder.string());
        const Json own = fingerprint(run, split);
        if (const Json other = fingerprint(first, split); !own.is_null() && !other.is_null() && own != other)
          refuse("the rows of {} differ between {} and {}; evaluate both on the same", split, first.folder.string(),
                 run.folder.string());
      }
    }
  }
}

void warn_of_uneven_runs(const Recipe& recipe) {
  const ScoredRun& first = recipe.runs[0];
  std::set<int> folds;
  for (const ScoredRun& run : recipe.runs) {
    folds.insert(run.fold);
    if (run.results.contains("model") && first.results.contains("model") &&
        run.results["model"] != first.results["model"])
      log_warning("{} was evaluated as {}, but {} as {}", run.folder.string(), run.results["model"].dump(),
                  first.folder.string(), first.results["model"].dump());
  }
  if (const int all = first.settings.value("folds", 0); std::ssize(folds) < all)
    log_warning("{} has only {} of its {} folds", recipe.name, folds.size(), all);
}

Figure figure_of(const Recipe& recipe, const Recipe& baseline, const std::string& split, const std::string& metric) {
  std::vector<double> scores;
  std::vector<double> differences;
  for (const ScoredRun& run : recipe.runs) {
    scores.push_back(score_of(run, split, metric));
    const auto partner = std::ranges::find_if(baseline.runs, [&](const ScoredRun& other) {
      return other.seed == run.seed && other.fold == run.fold && other.results["splits"].contains(split) &&
             rows_of_split(other, split) == rows_of_split(run, split);
    });
    if (&recipe != &baseline && partner != baseline.runs.end())
      differences.push_back(scores.back() - score_of(*partner, split, metric));
  }
  return {.recipe = recipe.name,
          .split = split,
          .metric = metric_key(recipe.runs[0], split, metric),
          .scores = metrics::Spread(scores),
          .difference = differences.empty() ? std::nullopt : std::optional(metrics::Spread(differences))};
}

}  // namespace

Json Figure::to_json() const {
  Json json = {{"recipe", recipe},
               {"split", split},
               {"metric", metric},
               {"runs", scores.count},
               {"mean", scores.mean},
               {"sd", number_or_null(scores.deviation)},
               {"pairs", difference ? difference->count : 0}};
  for (const char* key : {"difference", "difference_sd", "difference_low", "difference_high"}) json[key] = nullptr;
  if (!difference) return json;
  json.update({{"difference", difference->mean}, {"difference_sd", number_or_null(difference->deviation)}});
  if (const std::optional<double> margin = difference->margin)
    json.update({{"difference_low", difference->mean - *margin}, {"difference_high", difference->mean + *margin}});
  return json;
}

Comparison::Comparison(std::vector<Recipe> all_recipes, const std::vector<std::string>& metric_names)
    : recipes(std::move(all_recipes)) {
  std::ranges::for_each(recipes, require_same_splits);
  require_same_rows(recipes);
  for (const Recipe& recipe : recipes) {
    size_t pairs = 0;
    for (const auto& [split, scores] : recipe.runs[0].results["splits"].items()) {
      for (const std::string& metric : metric_names) {
        const Figure& figure = figures.emplace_back(figure_of(recipe, recipes[0], split, metric));
        pairs = std::max(pairs, figure.difference ? figure.difference->count : 0);
      }
    }
    if (&recipe != recipes.data() && pairs < std::max(recipe.runs.size(), recipes[0].runs.size()))
      log_warning("a difference uses only runs that share a seed and a fold: {} of {} for {}, and {} of {} for {}",
                  pairs, recipe.runs.size(), recipe.name, pairs, recipes[0].runs.size(), recipes[0].name);
    warn_of_uneven_runs(recipe);
  }
}

Json Comparison::to_json() const {
  Json json = {{"version", comparison_format_version}, {"recipes", Json::array()}, {"scores", Json::array()}};
  for (const Recipe& recipe : recipes) {
    Json folders = Json::array();
    for (const ScoredRun& run : recipe.runs) folders.push_back(storable_name(run.folder));
    json["recipes"].push_back(
        {{"name", recipe.name}, {"runs", folders}, {"settings", settings_that_differ(recipe, recipes[0])}});
  }
  for (const Figure& figure : figures) json["scores"].push_back(figure.to_json());
  return json;
}

}  // namespace pathvg::experiments
