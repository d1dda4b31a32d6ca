#include "apps/experiments/object_evaluation.h"

#include <nlohmann/json.hpp>

#include "apps/experiments/test_splits.h"
#include "base/core/log.h"
#include "base/core/observer.h"
#include "base/core/strings.h"
#include "base/output/output_folder.h"
#include "data/metrics/object_report.h"
#include "data/metrics/strata.h"
#include "grounding/compat/pth_split.h"
#include "grounding/outlining/network.h"
#include "grounding/outlining/ranks.h"
#include "ml/device/runtime_scope.h"
#include "ml/dist/rank_runtime.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::experiments {
namespace {

constexpr int object_results_version = 1;

std::string objects_file(const std::string& split) { return fmt::format("predictions_{}.jsonl", split); }

OutputFolder::Claim claim_for_objects(const fs::path& folder, const std::vector<datasets::Split>& splits) {
  OutputFolder::Claim claim{"eval", R"(eval_results\.json|)" + literal_pattern(report_name(folder))};
  for (const datasets::Split& split : splits) claim.names += "|" + literal_pattern(objects_file(split.name));
  return claim;
}

/// They have the form of a split's rows, with a score.
void write_objects_as_rows(const fs::path& path, const metrics::ScoredObjects& split) {
  AtomicFile file(path);
  for (size_t image = 0; image < split.images.size(); ++image) {
    for (const objects::Object& object : split.found[image]) {
      datasets::Annotation row =
          datasets::Annotation::of({object.shape(), split.scores.classes()[object.class_number].text});
      row.image = split.images[image].name;
      Json json = datasets::annotation_to_json(row);
      json["score"] = object.score;
      file.write(json_line(json));
    }
  }
  file.commit();
}

/// An image goes by its first row's value of the key.
void add_breakdown(const std::string& key, const datasets::Split& rows, const metrics::ScoredObjects& split,
                   ObjectEvaluation& evaluation) {
  std::map<std::string, std::string> value_of_file;
  for (const datasets::Annotation& row : rows.rows) {
    if (value_of_file.contains(row.file)) continue;
    const auto labels = datasets::labels_of(row);
    const auto found =
        std::ranges::find(labels, ascii_lower(key), [](const auto& label) { return ascii_lower(label.first); });
    value_of_file[row.file] = found == labels.end() ? "(none)" : found->second;
  }
  std::map<std::string, metrics::ObjectScores> strata;
  for (size_t image = 0; image < split.images.size(); ++image)
    strata.try_emplace(value_of_file[split.images[image].file], split.scores.classes())
        .first->second.add(split.images[image], split.found[image]);
  for (const auto& [value, scores] : strata) {
    evaluation.results["by"][key][split.name][value] = scores.to_json();
    evaluation.tables += text_table(scores.summary_cells(fmt::format("{}, {} {}", split.name, key, value)));
  }
}

void add_split(const EvalSettings& settings, datasets::Split rows, const metrics::ScoredObjects& split,
               ObjectEvaluation& evaluation) {
  const Json scores = split.scores.to_json();
  if (!scores.contains("mIoU") && scores.value("targets", 0) == 0)
    refuse(
        "{}: its labels are of another kind than the model's classes, since one has only tissue and the other only "
        "objects",
        rows.source);
  evaluation.results["splits"][split.name] = scores;
  evaluation.results["intervals"][split.name] = split.scores.intervals();
  evaluation.results["fingerprints"][split.name] = datasets::fingerprint(split.images);
  evaluation.tables +=
      fmt::format("{}{}\n{}", evaluation.tables.empty() ? "" : "\n", text_table(split.scores.summary_cells(split.name)),
                  text_table(split.scores.text_cells()));
  std::vector<std::string> keys = breakdown_keys(settings);
  if (mark_training_patients(rows, training_rows(settings))) keys.emplace_back(seen_key);
  for (const std::string& key : keys) add_breakdown(key, rows, split, evaluation);
}

}  // namespace

ObjectEvaluation evaluate_objects(const EvalSettings& settings, const dist::Group& group) {
  if (!settings.compare.empty() || settings.text_alone)
    refuse("--compare and --text_alone are for models of boxes; for objects, use pathvg compare");
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const datasets::DataSet data(settings.data, compat::read_pth_or_jsonl_rows);
  const std::vector<datasets::Split> rows =
      open_test_splits(data, [&](const std::string& name) { return data.load_split(name); });
  const fs::path folder = settings.output_dir;
  const OutputFolder::Claim claim = claim_for_objects(folder, rows);
  if (group.is_main()) const OutputFolder checked(folder, claim);
  for (const std::string& key : breakdown_keys(settings)) metrics::check_breakdown_key(rows, key);
  const outlining::ObjectFinder finder(
      outlining::share_network(group.is_main() ? outlining::load_object_model(settings.checkpoint) : nullptr, group,
                               runtime),
      runtime);
  ObjectEvaluation evaluation{{{"version", object_results_version}}, "", {}};
  const auto splits = std::make_shared<std::vector<metrics::ScoredObjects>>();
  for (const datasets::Split& one : rows) {
    metrics::ScoredObjects& split =
        splits->emplace_back(one.name, datasets::labelled_images(one), decltype(split.found)(),
                             metrics::ObjectScores(finder.spec().taught_classes()));
    split.found = outlining::find_in_images(finder, split.images, group, stop_if_asked);
    if (!group.is_main()) continue;
    for (size_t image = 0; image < split.images.size(); ++image)
      split.scores.add(split.images[image], split.found[image]);
    add_split(settings, one, split, evaluation);
  }
  if (!group.is_main()) return {};
  evaluation.results["model"] = {{"checkpoint", storable_name(nn::checkpoint_file(settings.checkpoint).filename())}};
  evaluation.write = [=, results = evaluation.results, source = settings.checkpoint.string()] {
    OutputFolder output(folder, claim);
    for (const metrics::ScoredObjects& split : *splits)
      write_objects_as_rows(output.staging() / objects_file(split.name), split);
    write_json(output.staging() / "eval_results.json", results);
    metrics::write_object_report(output.staging() / report_name(folder), source, *splits);
    output.commit("eval_results.json");
    log_info("results and {} are in {}", report_name(folder), folder.string());
  };
  return evaluation;
}

}  // namespace pathvg::experiments
