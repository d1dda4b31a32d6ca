#include <ranges>

#include "base/core/console.h"
#include "base/core/fail.h"
#include "commands.h"
#include "commands/check.h"
#include "commands/convert.h"
#include "commands/fetch.h"
#include "commands/import.h"
#include "commands/knowledge.h"
#include "commands/settings.h"
#include "commands/synth.h"

namespace pathvg {
namespace {

void print_checked_split(const commands::CheckedSplit& split) {
  print_result("{}: {} rows on {} images, {} with knowledge, from {}\n", split.name, split.rows, split.images,
               split.rows_with_knowledge, split.source);
  const auto [small, median, large] = split.box_side_px;
  print_result("  box side: median {:.0f} px{}, and 80% are from {:.0f} to {:.0f}\n", median,
               split.box_side_share ? fmt::format(" ({:.2f} of the image's)", (*split.box_side_share)[1]) : "", small,
               large);
  if (split.text_alone) print_result("  the text alone scores Acc@0.50 {:.2f}%\n", 100 * *split.text_alone);
  if (split.rows_with_several_expressions > 0) {
    print_result(
        "  {} rows have several expressions; eval reads the first, and --aug_expression says what train reads\n",
        split.rows_with_several_expressions);
  }
  if (const auto [groups, rows, ceiling] = split.ambiguity; groups > 0) {
    print_result(
        "  {} ambiguous groups: {} rows share image and text with another box, which sets a ceiling of {:.2f}%\n",
        groups, rows, 100 * ceiling);
  }
  for (const datasets::Finding& finding : split.findings) {
    if (finding.cases.empty()) continue;
    print_result("  {}: {} {}\n", finding.is_fatal ? "FAULT" : "note", finding.cases.size(), finding.what);
    for (const std::string& one : finding.cases | std::views::take(3)) print_result("    {}\n", one);
  }
}

void run_check(const Json& flags) {
  const commands::CheckSettings settings = commands::resolve_check_settings(flags);
  const commands::CheckResult result = commands::check_data_set(settings, console());
  if (settings.json) {
    print_result("{}", json_line(result.to_json()));
  } else {
    std::ranges::for_each(result.splits, print_checked_split);
  }
  std::fflush(stdout);
  if (result.faults() > 0)
    refuse("{} faults would stop training or evaluation; --json lists them all", result.faults());
}

void run_import(const Json& flags) {
  const auto settings = settings_from<commands::ImportSettings>(flags);
  const commands::ImportResult result = commands::import_data_set(settings, console());
  if (result.unpacked_images)
    print_result("{}: {} images\n", (settings.output_dir / "images").string(), *result.unpacked_images);
  for (const auto& [file, rows, negatives, units] : result.splits)
    print_result("{}: {} rows{}{}\n", file.string(), rows,
                 units ? fmt::format(" from {} patients, slides or images", *units) : "",
                 negatives > 0 ? fmt::format("; {} are negative", negatives) : "");
  constexpr size_t most_shown = 50;
  for (const auto& [expression, rows] : result.boxes_of_expression | std::views::take(most_shown))
    print_result("{:8}  {}\n", rows, expression);
  if (const size_t all = result.boxes_of_expression.size(); all > most_shown)
    print_result("and {} more expressions\n", all - most_shown);
}

void run_knowledge(const Json& flags) {
  const auto settings = settings_from<commands::KnowledgeSettings>(flags);
  const auto [rows, had, gained] = commands::add_knowledge(settings, console());
  print_result("wrote {} rows to {}: {} had knowledge, {} gained it, {} have none\n", rows,
               settings.output_jsonl.string(), had, gained, rows - had - gained);
}

void run_fetch_refpath(const Json& flags) {
  print_result("{}\n",
               commands::fetch_refpath(settings_from<commands::FetchRefpathSettings>(flags), console()).string());
}

void run_fetch_weights(const Json& flags) {
  for (const fs::path& file : commands::fetch_weights(commands::resolve_fetch_weights_settings(flags), console()))
    print_result("{}\n", file.string());
}

void run_synth(const Json& flags) {
  const auto settings = settings_from<commands::SynthSettings>(flags);
  const commands::SynthResult result = commands::synthesize(settings, console());
  if (settings.slide.empty()) {
    print_result("drew train, val, testA and testB in {}\n", settings.output_dir.string());
  } else {
    print_result("drew {} with the {} structures in {}\n", settings.slide.string(), result.structures,
                 result.truth.string());
  }
}

void run_convert(const Json& flags) {
  const auto settings = settings_from<commands::ConvertSettings>(flags);
  const commands::ConvertResult result = commands::convert_split(settings, console());
  if (!settings.knowledge_from.empty())
    print_result("found knowledge for {} of {} rows in {}\n", result.rows_matched, result.rows,
                 settings.knowledge_from.string());
  print_result("wrote {} rows, {} with knowledge, to {}\n", result.rows, result.rows_with_knowledge,
               settings.output_pth.string());
}

}  // namespace

std::vector<Command> data_commands() {
  return {command<commands::CheckSettings>("check", "Look for faults in a data set before training on it", run_check),
          command<commands::ImportSettings>(
              "import", "Make a data set from COCO, CSV, VOC, YOLO, parquet, or annotated slides", run_import),
          command<commands::KnowledgeSettings>(
              "knowledge", "Add sentences that explain each expression's terms to a split", run_knowledge),
          command<commands::FetchRefpathSettings>("fetch refpath", "Download RefPath", run_fetch_refpath),
          command<commands::FetchWeightsSettings>(
              "fetch weights", "Download a config's pretrained weights, for use offline", run_fetch_weights),
          command<commands::SynthSettings>("synth", "Draw a synthetic data set or slide", run_synth)};
}

Command convert_command() {
  return command<commands::ConvertSettings>("", "Convert JSONL annotations to a .pth split", run_convert);
}

}  // namespace pathvg
