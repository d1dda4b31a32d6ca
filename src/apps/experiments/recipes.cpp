#include "apps/experiments/recipes.h"

#include <algorithm>
#include <regex>

#include "base/core/fail.h"

namespace pathvg::experiments {
namespace {

/// The deepest folder that holds the folders of all the runs.
fs::path common_parent(const std::vector<ScoredRun>& runs) {
  fs::path parent = fs::weakly_canonical(fs::absolute(runs[0].folder)).parent_path();
  for (const ScoredRun& run : runs) {
    const fs::path own = fs::weakly_canonical(fs::absolute(run.folder)).parent_path();
    while (*own.lexically_relative(parent).begin() == "..") parent = parent.parent_path();
  }
  return parent;
}

/// The names without the parts that number their runs: dense_seed1 and dense_seed2 give dense, and so do fold0/dense
/// and fold1/dense. There is none if the names differ in more than their numbers.
std::optional<std::string> shared_name(const std::vector<std::string>& names) {
  static const std::regex word(R"((?:(?:^|[-_/ ])(?:seed|fold|run|s|f)?[-_=]?|seed|fold)?\d+|[\s\S])");
  std::vector<std::vector<std::string>> words;
  for (const std::string& name : names)
    words.emplace_back(std::sregex_token_iterator(name.begin(), name.end(), word), std::sregex_token_iterator());
  std::string shared;
  for (size_t place = 0; place < words[0].size(); ++place) {
    bool is_shared = true;
    for (const std::vector<std::string>& other : words) {
      if (other.size() != words[0].size()) return std::nullopt;
      if (other[place] == words[0][place]) continue;
      if (std::isdigit(static_cast<unsigned char>(other[place].back())) == 0) return std::nullopt;
      is_shared = false;
    }
    if (is_shared) shared += words[0][place];
  }
  return shared.erase(0, shared.find_first_not_of("-_/ "));
}

void name_recipes(std::vector<Recipe>& recipes, const fs::path& parent) {
  std::vector<std::string> first_names;
  std::vector<std::string> shared_names;
  for (const Recipe& recipe : recipes) {
    std::vector<std::string> names;
    for (const ScoredRun& run : recipe.runs)
      names.push_back(storable_name(fs::weakly_canonical(fs::absolute(run.folder)).lexically_relative(parent)));
    first_names.push_back(names[0]);
    const std::optional<std::string> shared = shared_name(names);
    // Folders that are only numbered, as dense/1 and dense/2 are, take the name of the folder that holds them.
    shared_names.push_back(shared == "" ? storable_name(parent.filename()) : shared.value_or(""));
  }
  for (size_t i = 0; i < recipes.size(); ++i) {
    const bool is_distinct = !shared_names[i].empty() && std::ranges::count(shared_names, shared_names[i]) == 1;
    const size_t others = recipes[i].runs.size() - 1;
    recipes[i].name =
        is_distinct || others == 0 ? shared_names[i] : fmt::format("{} and {} more", first_names[i], others);
  }
}

}  // namespace

std::vector<Recipe> group_by_recipe(std::vector<ScoredRun> runs) {
  const fs::path parent = common_parent(runs);
  std::vector<Recipe> recipes;
  for (ScoredRun& run : runs) {
    auto recipe =
        std::ranges::find_if(recipes, [&](const Recipe& known) { return known.runs[0].settings == run.settings; });
    if (recipe == recipes.end()) recipe = recipes.emplace(recipes.end());
    for (const ScoredRun& other : recipe->runs) {
      if (other.seed == run.seed && other.fold == run.fold)
        refuse("{} and {} have the same settings, seed and fold, so they are one measurement; leave one out",
               other.folder.string(), run.folder.string());
    }
    recipe->runs.push_back(std::move(run));
  }
  name_recipes(recipes, parent);
  return recipes;
}

Json settings_that_differ(const Recipe& recipe, const Recipe& other) {
  Json different = Json::object();
  for (const auto& [key, value] : recipe.runs[0].settings.items()) {
    if (value != other.runs[0].settings.at(key)) different[key] = value;
  }
  return different;
}

}  // namespace pathvg::experiments
