#include "apps/experiments/test_splits.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "data/splits/folds.h"
#include "data/splits/image_files.h"
#include "data/splits/independence.h"
#include "grounding/compat/pth_split.h"

namespace pathvg::experiments {
namespace {

void refuse_changed_folds(const datasets::DataSet& data) {
  const datasets::DataOptions& options = data.options();
  if (options.folds > 0 && !options.folded_rows.empty() && options.folded_rows != data.folded_rows())
    refuse(
        "the training split or the number of folds has changed since the run, so the fold may hold rows that the model "
        "learnt from; restore them, or train again");
}

}  // namespace

std::vector<std::string> breakdown_keys(const EvalSettings& settings) {
  std::vector<std::string> keys;
  for (const std::string& list : settings.by) {
    for (const std::string& key : split(list, ',')) keys.emplace_back(trim(key));
  }
  return keys;
}

std::vector<datasets::Split> open_test_splits(const datasets::DataSet& data,
                                              const std::function<datasets::Split(const std::string&)>& open) {
  std::vector<datasets::Split> splits;
  for (const std::string& name : data.test_split_names()) {
    if (name == datasets::fold_split_name) refuse_changed_folds(data);
    datasets::Split split = open(name);
    if (std::ranges::find(splits, split.name, &datasets::Split::name) != splits.end())
      refuse("two of the splits are called {}; evaluate them in turn", split.name);
    if (split.rows_with_boxes() == 0) refuse("{}: has no row with a box to score against", split.source);
    splits.push_back(std::move(split));
  }
  if (splits.empty())
    refuse("no split testA, testB or test is in {}; set --data_root or --test_split",
           data.options().splits_folder().string());
  return splits;
}

const char* report_name(const fs::path& folder) {
  return fs::exists(folder / "metrics.jsonl") ? "eval_report.html" : "report.html";
}

datasets::Split training_rows(const EvalSettings& settings) {
  for (datasets::DataOptions options : {settings.trained_on.value_or(settings.data), settings.data}) {
    datasets::Split train;
    options.patients_from_names = settings.data.patients_from_names;
    failure_of_item("", [&] {
      train = datasets::DataSet(options, compat::read_pth_or_jsonl_rows).open_split(options.train_split);
      datasets::locate_images(train, options);
    });
    if (!train.rows.empty()) return train;
  }
  return {};
}

bool mark_training_patients(datasets::Split& split, datasets::Split train) {
  datasets::Split named = split;
  for (datasets::Split* rows : {&named, &train}) {
    datasets::group_by_known_names(*rows);
    for (datasets::Annotation& row : rows->rows) {
      if (!row.file.empty()) row.file = fs::absolute(row.file).lexically_normal();
    }
  }
  const std::vector<bool> is_shared = datasets::shared_with(named, train);
  if (std::ranges::count(is_shared, true) == 0) return false;
  for (size_t row = 0; row < is_shared.size(); ++row)
    split.rows[row].other_keys.emplace_back(seen_key, is_shared[row] ? "yes" : "no");
  log_warning("{} of the {} rows of {} are of patients or images in the training split, so they are also scored apart",
              std::ranges::count(is_shared, true), is_shared.size(), split.name);
  return true;
}

}  // namespace pathvg::experiments
