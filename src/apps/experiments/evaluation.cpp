#include "apps/experiments/evaluation.h"

#include "apps/experiments/test_splits.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/output/output_folder.h"
#include "data/metrics/evaluation_report.h"
#include "data/metrics/prediction_files.h"
#include "data/splits/data_set.h"
#include "data/splits/folds.h"
#include "data/splits/image_files.h"
#include "data/splits/independence.h"
#include "grounding/compat/pth_split.h"
#include "grounding/compat/released_file.h"
#include "grounding/infer/sharded.h"
#include "ml/device/runtime_scope.h"
#include "ml/dist/rank_runtime.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::experiments {
namespace {

constexpr size_t fewest_units_to_trust = 10;
constexpr int eval_batch_on_cpu = 8;

using SplitPredictions = std::vector<std::vector<ScoredBox>>;

/// Scoring a file of predictions needs no images. Those that are there give their true sizes, and the report's
/// pictures.
datasets::Split open_without_images(const datasets::DataSet& data, const std::string& name) {
  datasets::Split split = datasets::with_boxes_only(datasets::without_points(data.open_split(name)));
  datasets::log_split(split);
  datasets::measure_images_at_hand(split, data.options());
  datasets::clip_boxes(split);
  return split;
}

fs::path predictions_file(const fs::path& folder, const datasets::Split& split) {
  return folder / fmt::format("predictions_{}.jsonl", split.name);
}

OutputFolder::Claim claim_of(const EvalSettings& settings, std::span<const datasets::Split> splits) {
  OutputFolder::Claim claim{"eval",
                            R"(eval_results\.json|)" + literal_pattern(report_name(settings.output_dir)),
                            {settings.predictions, settings.compare}};
  for (const datasets::Split& split : splits) {
    claim.names += "|" + literal_pattern(predictions_file("", split).string());
    if (!settings.compare.empty()) claim.inputs.push_back(predictions_file(settings.compare, split));
  }
  return claim;
}

/// Reads the other run's boxes. This comes before the long work, and so does the refusal of an output folder, a
/// missing training split or an unknown key.
SplitPredictions prepare_scoring(const EvalSettings& settings, const datasets::DataSet& data,
                                 std::vector<datasets::Split> splits) {
  if (!settings.output_dir.empty()) const OutputFolder checked(settings.output_dir, claim_of(settings, splits));
  if (settings.text_alone) std::ignore = data.open_split(settings.data.train_split);
  std::ranges::transform(splits, splits.begin(), datasets::with_boxes_only);
  for (const std::string& key : breakdown_keys(settings)) metrics::check_breakdown_key(splits, key);
  const bool is_folder = fs::is_directory(settings.compare);
  SplitPredictions other;
  for (const datasets::Split& split : splits) {
    if (is_folder)
      other.push_back(metrics::read_predictions(predictions_file(settings.compare, split), {&split, 1})[0]);
  }
  return is_folder || settings.compare.empty() ? other : metrics::read_predictions(settings.compare, splits);
}

/// The report shows the text alone wherever there is a training split, and --text_alone insists on it.
void score_text_alone(const EvalSettings& settings, const datasets::DataSet& data,
                      std::vector<metrics::SplitResult>& results) {
  if (!settings.text_alone && (settings.output_dir.empty() || !data.has_split(settings.data.train_split))) return;
  try {
    datasets::Split train = data.open_split(settings.data.train_split);
    datasets::log_split(train);
    datasets::measure_images_at_hand(train, data.options());
    datasets::fit_boxes(train);
    for (metrics::SplitResult& result : results) result.add_text_alone(train);
  } catch (const InputError& error) {
    if (settings.text_alone) throw;
    log_warning("the report has no score for the text alone: {}", error.what());
  }
}

/// What a model or a file predicts for one split.
struct SplitAnswers {
  std::vector<ScoredBox> best;  ///< For each row that has a box.
  metrics::DetectionScores detection;
};

EvalResult score_predictions(const EvalSettings& settings, const datasets::DataSet& data,
                             const std::vector<datasets::Split>& splits, const std::vector<SplitAnswers>& answers,
                             const SplitPredictions& other) {
  const auto boxed = std::make_shared<std::vector<datasets::Split>>();
  std::ranges::transform(splits, std::back_inserter(*boxed), datasets::with_boxes_only);
  EvalResult result{.splits = {}, .rows = boxed};
  const datasets::Split train = settings.checkpoint.empty() ? datasets::Split() : training_rows(settings);
  for (size_t i = 0; i < answers.size(); ++i) {
    datasets::Split& split = (*boxed)[i];
    metrics::SplitResult& scores = result.splits.emplace_back(split, answers[i].best);
    scores.detection = answers[i].detection;
    scores.has_many_targets = splits[i].has_negatives() || scores.ceiling < 1;
    if (const size_t units = datasets::count_independent(split); units < fewest_units_to_trust)
      log_warning("{} has only {} patients, slides or images, so its intervals are too narrow", split.name, units);
    for (const std::string& key : breakdown_keys(settings))
      scores.breakdowns.push_back(metrics::by_key(split, scores.predictions, key));
    if (mark_training_patients(split, train))
      scores.breakdowns.push_back(metrics::by_key(split, scores.predictions, seen_key));
    if (!other.empty()) result.splits.back().compare_with(other[i]);
  }
  score_text_alone(settings, data, result.splits);
  return result;
}

/// A file has one box for each row. The boxes of the rows that share an image and a text are together its answer.
SplitAnswers pool_predictions(const datasets::Split& split, std::vector<ScoredBox> boxes) {
  const datasets::Questions questions(split);
  metrics::Answers answers(questions.asked.rows.size());
  for (size_t row = 0; row < boxes.size(); ++row) {
    std::vector<ScoredBox>& answer = answers[questions.asked_of_row[row]];
    if (std::ranges::count(answer, boxes[row].box, &ScoredBox::box) == 0) answer.push_back(boxes[row]);
  }
  return {std::move(boxes), {questions, answers, [](const std::string& /*text*/) { return 0.0; }}};
}

EvalResult evaluate_file(const EvalSettings& settings, const datasets::DataSet& data) {
  const std::vector<datasets::Split> splits =
      open_test_splits(data, [&](const std::string& name) { return open_without_images(data, name); });
  std::vector<SplitAnswers> answers;
  for (std::vector<ScoredBox>& boxes : metrics::read_predictions(settings.predictions, splits))
    answers.push_back(pool_predictions(splits[answers.size()], std::move(boxes)));
  return score_predictions(settings, data, splits, answers, prepare_scoring(settings, data, splits));
}

EvalResult evaluate_model(const EvalSettings& settings, const datasets::DataSet& data, const dist::Group& group) {
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const datasets::ImageHeaders headers = group.is_main() ? datasets::ImageHeaders::read : datasets::ImageHeaders::skip;
  std::vector<datasets::Split> splits = open_test_splits(
      data, [&](const std::string& name) { return datasets::without_points(data.load_split(name, headers)); });
  const SplitPredictions other = group.is_main() ? prepare_scoring(settings, data, splits) : SplitPredictions();
  auto model = group.is_main()
                   ? compat::open_checkpoint(settings.checkpoint).load_for_inference(settings.load, runtime.dtype)
                   : nullptr;
  model = infer::share_model(model, group, runtime);

  const auto threshold_for = [&](const std::string& text) { return model->spec().threshold_for(text); };
  std::vector<SplitAnswers> answers;
  for (datasets::Split& split : splits) {
    infer::match_knowledge(split, model->spec());
    const datasets::Questions questions(split);
    const metrics::Answers boxes =
        infer::predict_split(infer::Inference(*model, runtime), questions.asked, questions.boxes_wanted(),
                             runtime.batch_size(settings.batch_size, eval_batch_on_cpu), group);
    if (group.is_main())
      answers.push_back({metrics::best_boxes(split, questions, boxes), {questions, boxes, threshold_for}});
  }
  return group.is_main() ? score_predictions(settings, data, splits, answers, other) : EvalResult();
}

}  // namespace

void EvalSettings::declare(OptionSet& set) {
  set.begin_group("Evaluation");
  set.add("checkpoint", &checkpoint, "The model to score: a checkpoint, a run's folder, or a released .pth file");
  set.add("predictions", &predictions,
          "Score a JSONL file of any tool's boxes, given as pred_box, in place of a model");
  set.add("config", &config, "A training config that says where the data is; by default the checkpoint says");
  set.add("output_dir", &output_dir, "Folder for the results; by default eval_results/ beside the checkpoint");
  set.add("compare", &compare,
          "Report the difference from another run: its results folder, or its file of predictions");
  set.add("by", &by,
          "Also give the scores for each value of this key of the rows, such as group or organ; may be repeated");
  set.add("batch_size", &batch_size, "Rows that each process takes at once; 0 is 8 on a CPU and 32 on a GPU")
      .range(0, 65536);
  set.add("text_alone", &text_alone,
          "Also score a baseline that never sees the image: each expression's median training box");
  load.declare(set);
  data.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

EvalResult evaluate(const EvalSettings& settings, const dist::Group& group) {
  const datasets::DataSet data(settings.data, compat::read_pth_or_jsonl_rows);
  return settings.checkpoint.empty() ? evaluate_file(settings, data) : evaluate_model(settings, data, group);
}

Json evaluation_to_json(const EvalSettings& settings, const EvalResult& result) {
  Json json = metrics::results_to_json(result.splits, settings.text_alone);
  if (settings.checkpoint.empty()) return json;
  json["model"] = {{"checkpoint", storable_name(nn::checkpoint_file(settings.checkpoint).filename())},
                   {"imsize", settings.load.imsize},
                   {"max_query_len", settings.load.max_query_len},
                   {"knowledge_segments", settings.load.knowledge_segments}};
  return json;
}

void write_evaluation(const EvalSettings& settings, const EvalResult& result) {
  const fs::path& folder = settings.output_dir;
  if (folder.empty()) return;
  OutputFolder output(folder, claim_of(settings, *result.rows));
  for (const metrics::SplitResult& one : result.splits)
    metrics::write_predictions(predictions_file(output.staging(), *one.split), *one.split, one.predictions);
  write_json(output.staging() / "eval_results.json", evaluation_to_json(settings, result));
  const char* report = report_name(folder);
  std::string source = settings.checkpoint.empty() ? settings.predictions : settings.checkpoint;
  if (!settings.compare.empty()) source += "; the other run is " + settings.compare.string();
  metrics::write_evaluation_report(output.staging() / report, source, result.splits);
  output.commit("eval_results.json");
  log_info("results and {} are in {}", report, folder.string());
}

}  // namespace pathvg::experiments
