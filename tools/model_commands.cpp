#include <ranges>
#include <set>

#include "base/core/console.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "commands.h"
#include "commands/bench.h"
#include "commands/compare.h"
#include "commands/embed.h"
#include "commands/evaluate.h"
#include "commands/export.h"
#include "commands/info.h"
#include "commands/predict.h"
#include "commands/score.h"
#include "commands/search.h"
#include "commands/settings.h"
#include "commands/train.h"
#include "grounding/compat/released_settings.h"
#include "ml/dist/launch.h"

namespace pathvg {
namespace {

void run_train(const Json& flags) {
  LogFile log(console());
  const ObserverScope observing(log);
  const commands::TrainSettings settings = commands::resolve_train_settings(compat::from_released_settings(flags));
  dist::run_ranks(settings.dist, [&](const dist::Group& group) {
    const train::TrainResult result = commands::train_model(settings, log, group);
    if (group.is_main()) print_result("{}\n", result.best_checkpoint.string());
  });
}

void run_eval(const Json& flags) {
  const Json ours = compat::from_released_eval_flags(flags);
  const auto evaluate_and_print = [&](const dist::Group& group) {
    const commands::EvalSettings settings = commands::resolve_eval_settings(ours, group);
    const commands::EvalResult result = commands::evaluate(settings, console(), group);
    if (!group.is_main()) return;
    // The table comes first, so that a folder that cannot be written does not cost the figures.
    print_result("{}", metrics::results_table(result.splits, settings.text_alone));
    commands::write_evaluation(settings, result, console());
  };
  if (const auto given = settings_from<commands::EvalSettings>(ours);
      given.checkpoint.empty() || !given.predictions.empty()) {
    evaluate_and_print(dist::Group());
  } else {
    dist::run_ranks(given.dist, evaluate_and_print);
  }
}

void run_compare(const Json& flags) {
  const auto settings = settings_from<commands::CompareSettings>(flags);
  if (settings.json && flags.contains("format")) refuse("give either --json or --format");
  const experiments::Comparison comparison = commands::compare_runs(settings, console());
  print_result("{}", settings.json ? json_line(comparison.to_json()) : format_comparison(comparison, settings.format));
}

void run_predict(const Json& flags) {
  const commands::PredictSettings settings = commands::resolve_predict_settings(flags);
  const commands::PredictResult result =
      commands::predict_images(settings, console(), [&](const commands::Answer& answer, bool is_one_of_several) {
        if (settings.json) return print_result("{}", json_line(answer.to_json()));
        if (is_one_of_several) print_result("{}: {}", answer.image, json_line(answer.text));
        if (answer.threshold)
          print_result("{} boxes reach the threshold of {:.2f}\n", answer.boxes.size(), *answer.threshold);
        if (!answer.boxes.empty()) print_result("{:>8}{:>8}{:>8}{:>8}{:>8}\n", "x1", "y1", "x2", "y2", "score");
        for (const auto& [box, score] : answer.boxes)
          print_result("{:8.1f}{:8.1f}{:8.1f}{:8.1f}{:8.3f}\n", box.x1, box.y1, box.x2, box.y2, score);
      });
  if (!result.failures.empty())
    refuse("{} of {} images got no answer:{}", result.failures.size(), result.images, list_some(result.failures));
}

std::string describe_count(const search::Tally& tally) {
  if (!tally.count) return "no count, since " + tally.why_no_count;
  std::string words = fmt::format("count {}", *tally.count);
  if (const std::optional<double> density = tally.per_mm2()) words += fmt::format(", {:.4g} per mm2", *density);
  if (tally.model_count && tally.accepted + tally.rejected > 0)
    words += fmt::format(", after review of the model's {}", *tally.model_count);
  if (tally.validation)
    words += fmt::format("; in validation, precision {:.0f}% and recall {:.0f}%", 100 * tally.validation->precision,
                         100 * tally.validation->recall);
  return words;
}

void print_one_slide(const search::SlideOutcome& outcome) {
  if (outcome.status != "failed")
    print_result("{}: {} regions; see {}\n", outcome.status, outcome.regions.size(),
                 (outcome.folder / "report.html").string());
  for (const search::Tally& tally : outcome.tallies) {
    if (tally.outline.empty()) print_result("{}: {}\n", tally.text, describe_count(tally));
  }
  if (!outcome.regions.empty()) print_result("{:>8}{:>8}{:>8}{:>8}{:>8}  text\n", "x1", "y1", "x2", "y2", "score");
  for (const auto& [box, score, text] : outcome.regions | std::views::take(10))
    print_result("{:8.0f}{:8.0f}{:8.0f}{:8.0f}{:8.3f}  {}\n", box.x1, box.y1, box.x2, box.y2, score, text);
  if (!outcome.error.empty()) refuse("{}", outcome.error);
}

void print_slides(const std::vector<search::SlideOutcome>& outcomes) {
  std::vector<std::string> errors;
  for (const search::SlideOutcome& outcome : outcomes) {
    if (!outcome.error.empty()) errors.push_back(outcome.error);
    print_result("{:<10}{:7} regions  {}{}\n", outcome.status, outcome.regions.size(),
                 outcome.folder.filename().string(),
                 !outcome.error.empty() && outcome.status != "failed" ? " (incomplete)" : "");
  }
  std::set<std::string> reasons{""};
  for (const search::SlideOutcome& outcome : outcomes) {
    for (const search::Tally& tally : outcome.tallies) {
      if (reasons.insert(tally.why_no_count).second) print_result("{}: {}\n", tally.text, describe_count(tally));
    }
  }
  refuse_failed_slides(errors, outcomes.size());
}

void run_search(const Json& flags) {
  const commands::SearchSettings settings = commands::resolve_search_settings(flags);
  commands::require(!settings.output_dir.empty(), "output_dir");
  dist::run_ranks(settings.dist, [&](const dist::Group& group) {
    const commands::SearchOutcome outcome = commands::search_slides(settings, console(), group);
    if (!group.is_main()) return;
    if (outcome.is_folder) {
      log_info("the counts are in {}", (settings.output_dir / "cohort.html").string());
      print_slides(outcome.slides);
    } else {
      print_one_slide(outcome.slides[0]);
    }
  });
}

void run_embed(const Json& flags) {
  const auto settings = settings_from<commands::EmbedSettings>(flags);
  dist::run_ranks(settings.dist, [&](const dist::Group& group) {
    const commands::EmbedResult result = commands::embed_slides(settings, console(), group);
    if (!group.is_main()) return;
    if (settings.json) print_result("{}", json_line(result.to_json()));
    std::vector<std::string> errors;
    for (const tiles::EmbeddedSlide& slide : result.slides) {
      if (!slide.error.empty()) errors.push_back(slide.error);
      const fs::path& shown = slide.status == "failed" ? slide.slide : slide.file;
      if (!settings.json) print_result("{:<10}{:7} tiles  {}\n", slide.status, slide.tiles, shown.string());
    }
    refuse_failed_slides(errors, result.slides.size());
  });
}

void run_score(const Json& flags) {
  const auto settings = settings_from<commands::ScoreSettings>(flags);
  const commands::Output result = commands::score(settings, console());
  print_result("{}", settings.json ? json_line(result.json) : result.text);
}

void run_info(const Json& flags) {
  const auto settings = settings_from<commands::InfoSettings>(flags);
  const commands::Output result = commands::describe(settings, console());
  print_result("{}", settings.json ? json_line(result.json) : result.text);
}

void run_export(const Json& flags) {
  print_result("{}\n", commands::export_files(settings_from<commands::ExportSettings>(flags), console()).string());
}

void print_latest_task(const commands::BenchResult& result, bool with_operators) {
  if (result.tasks.size() == 1) {
    print_result("share is of a large convolution's rate here, {:.0f} GFLOP/s\n{:<9}{:>9}{:>9}{:>11}{:>7}{:>9}\n",
                 result.convolution_gflops, "task", "rows/s", "s/call", "GFLOP/row", "share", "peak MB");
  }
  const commands::TaskFigures& task = result.tasks.back();
  print_result("{:<9}{:9.2f}{:9.3f}{:11.1f}{:6.0f}%{:9.0f}\n", task.name, task.rows_per_second, task.seconds,
               task.gflop_per_row, 100 * task.share, task.peak_mb);
  for (const auto& [name, seconds, flops] : task.operators | std::views::take(with_operators ? 15 : 0))
    print_result("{:18.3f}  {}{}\n", seconds, name, flops > 0 ? fmt::format(", {:.0f} GFLOP", flops / 1e9) : "");
}

void run_bench(const Json& flags) {
  const commands::BenchSettings settings = commands::resolve_bench_settings(flags);
  if (settings.json && settings.profile) refuse("--profile is part of the table; leave out --json");
  const commands::BenchResult result =
      commands::run_benchmarks(settings, console(), [&](const commands::BenchResult& so_far) {
        if (!settings.json) print_latest_task(so_far, settings.profile);
      });
  if (settings.json) print_result("{}", json_line(result.to_json()));
}

}  // namespace

std::vector<Command> model_commands() {
  return {
      command<commands::TrainSettings>("train", "Train a model, or go on with a run that was stopped", run_train,
                                       compat::released_train_flags()),
      command<commands::EvalSettings>("eval", "Score a checkpoint, or another tool's predictions", run_eval,
                                      compat::released_eval_flags()),
      command<commands::CompareSettings>(
          "compare", "Put the scores of several runs into one table, over seeds or folds", run_compare),
      command<commands::PredictSettings>("predict", "Find what a text describes in an image", run_predict),
      command<commands::SearchSettings>("search", "Find and rank what a text describes in whole slides", run_search),
      command<commands::EmbedSettings>("embed", "Turn each tile of whole slides into a foundation encoder's features",
                                       run_embed),
      command<commands::ScoreSettings>(
          "score", "Score a search's regions, or reports, answers or diagnoses, against the truth", run_score),
      command<commands::InfoSettings>("info", "Tell what a checkpoint knows, or what a file of features holds",
                                      run_info),
      command<commands::ExportSettings>(
          "export", "Write a checkpoint's weights to share, or a review's cases as conversations", run_export),
      command<commands::BenchSettings>("bench", "Time loading, queries, evaluation and training on this machine",
                                       run_bench)};
}

}  // namespace pathvg
