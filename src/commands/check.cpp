#include <ranges>
#include <set>
#include <thread>

#include "base/text/wordpiece.h"
#include "commands/settings.h"
#include "data/metrics/metrics.h"
#include "data/splits/audit.h"
#include "data/splits/data_set.h"
#include "grounding/compat/pth_split.h"
#include "grounding/models/options.h"
#include "grounding/models/pretrained.h"
#include "ml/pipeline/options.h"

namespace pathvg::commands {
namespace {

struct CheckSettings {
  fs::path config;
  std::string text_encoder = grounding::PretrainedOptions().text_encoder;
  int num_workers = -1;
  bool json = false;
  datasets::DataOptions data;
  pipeline::InputOptions input;

  void declare(OptionSet& set);
};

/// The 10th, 50th and 90th percentile.
using Percentiles = std::array<double, 3>;

struct CheckedSplit {
  std::string name;
  std::string source;
  size_t rows = 0;
  size_t images = 0;
  size_t rows_with_knowledge = 0;
  size_t rows_with_several_expressions = 0;
  size_t outlines = 0;  ///< Of objects.
  size_t points = 0;
  size_t tissue = 0;
  datasets::Ambiguity ambiguity;
  Percentiles box_side_px{};                  ///< Of the side of a square with each box's area.
  std::optional<Percentiles> box_side_share;  ///< The same over the image's long side, where all sizes are known.
  std::optional<double> text_alone;           ///< Its Acc@0.5, where there is a training split beside this one.
  std::vector<datasets::Finding> findings;
};

struct CheckResult {
  std::vector<CheckedSplit> splits;

  /// The number of cases that would stop training or evaluation.
  [[nodiscard]] size_t faults() const;
  [[nodiscard]] Json to_json() const;
};

constexpr int findings_format_version = 1;

std::vector<std::string> splits_to_check(const datasets::DataSet& data) {
  std::vector<std::string> names;
  for (const std::string& name : {data.options().train_split, std::string("val")}) {
    if (data.has_split(name)) names.push_back(name);
  }
  for (const std::string& name : data.test_split_names()) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty())
    refuse("no split train, val, testA, testB or test is in {}; set --data_root or --test_split",
           data.options().splits_folder().string());
  return names;
}

/// Null if the tokenizer cannot be had, so that the other checks still run without a network.
std::shared_ptr<const text::Tokenizer> tokenizer_for(const CheckSettings& settings, const datasets::Split& train) try {
  if (grounding::PretrainedOptions{.text_encoder = settings.text_encoder}.has_text_encoder())
    return grounding::pretrained_tokenizer(settings.text_encoder);
  return std::make_shared<text::WordPiece>(
      text::WordPiece::from_texts(datasets::all_texts(train, settings.input.knowledge_segments > 0)));
} catch (const Error& error) {
  log_warning("truncated texts are not looked for: {}", error.what());
  return nullptr;
}

Percentiles box_sides(const datasets::Split& split, bool over_image_side) {
  std::vector<double> sides;
  for (const datasets::Annotation& row : split.rows)
    sides.push_back(std::sqrt(row.box.area()) / (over_image_side ? std::max(row.size.width, row.size.height) : 1));
  if (sides.empty()) return {};
  std::ranges::sort(sides);
  return {sides[sides.size() / 10], sides[sides.size() / 2], sides[sides.size() * 9 / 10]};
}

CheckedSplit describe_split(const datasets::Split& split, const datasets::Split* train,
                            std::vector<datasets::Finding> findings) {
  std::set<std::string> images;
  for (const datasets::Annotation& row : split.rows) images.insert(row.image);
  const auto has_several = [](const datasets::Annotation& row) { return row.expressions.size() > 1; };
  const datasets::Split boxed = datasets::with_boxes_only(split);
  const bool has_baseline = train != nullptr && train != &split && !boxed.rows.empty();
  return {
      .name = split.name,
      .source = split.source,
      .rows = split.rows.size(),
      .images = images.size(),
      .rows_with_knowledge = split.rows_with_knowledge(),
      .rows_with_several_expressions = static_cast<size_t>(std::ranges::count_if(split.rows, has_several)),
      .outlines = static_cast<size_t>(std::ranges::count_if(
          split.rows, [](const datasets::Annotation& row) { return row.kind == Kind::object && !row.rings.empty(); })),
      .points = static_cast<size_t>(std::ranges::count(split.rows, Kind::point, &Shape::kind)),
      .tissue = static_cast<size_t>(std::ranges::count(split.rows, Kind::tissue, &Shape::kind)),
      .ambiguity = datasets::measure_ambiguity(boxed),
      .box_side_px = box_sides(boxed, false),
      .box_side_share = split.knows_sizes() ? std::optional(box_sides(boxed, true)) : std::nullopt,
      .text_alone =
          has_baseline
              ? std::optional(metrics::Metrics(boxed, metrics::predict_from_text_alone(*train, boxed)).accuracy(0.5))
              : std::nullopt,
      .findings = std::move(findings)};
}

void CheckSettings::declare(OptionSet& set) {
  set.begin_group("Check");
  set.add("config", &config, "A training config that says where the data is and how much text the model reads");
  set.add("text_encoder", &text_encoder,
          "The pretrained text encoder whose tokenizer finds texts that are too long or unknown");
  set.add("num_workers", &num_workers, "Threads that decode images; -1 is one for each core").range(-1, 256);
  set.add("json", &json, "Print a JSON object with every case in place of a summary");
  data.declare(set);
  input.declare(set);
}

size_t CheckResult::faults() const {
  size_t count = 0;
  for (const CheckedSplit& split : splits) {
    for (const datasets::Finding& finding : split.findings) count += finding.is_fatal ? finding.cases.size() : 0;
  }
  return count;
}

Json CheckResult::to_json() const {
  Json report = {{"version", findings_format_version}};
  for (const CheckedSplit& split : splits) {
    Json facts = {{"source", split.source},
                  {"rows", split.rows},
                  {"images", split.images},
                  {"rows_with_knowledge", split.rows_with_knowledge},
                  {"outlines", split.outlines},
                  {"points", split.points},
                  {"tissue", split.tissue},
                  {"ambiguous_groups", split.ambiguity.groups},
                  {"ambiguous_rows", split.ambiguity.rows},
                  {"ceiling", split.ambiguity.ceiling},
                  {"box_side_px", split.box_side_px},
                  {"rows_with_several_expressions", split.rows_with_several_expressions}};
    if (split.box_side_share) facts["box_side_share"] = *split.box_side_share;
    if (split.text_alone) facts["text_alone"] = *split.text_alone;
    for (const datasets::Finding& finding : split.findings) facts["findings"][finding.key] = finding.cases;
    report["splits"][split.name] = facts;
  }
  return report;
}

CheckResult check_data_set(const CheckSettings& settings) {
  const datasets::DataSet data(settings.data, compat::read_pth_or_jsonl_rows);
  const int cores = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 32U));
  const std::vector<std::string> names = splits_to_check(data);
  std::vector<datasets::InspectedSplit> splits;
  std::vector<std::vector<datasets::Finding>> findings;
  for (const std::string& name : names) {
    datasets::Split split = data.open_split(name, datasets::BadRows::note);
    findings.push_back({{.key = "bad_rows", .what = "rows are bad", .is_fatal = true, .cases = split.bad_rows}});
    splits.push_back(datasets::inspect_images(
        std::move(split), settings.data, settings.num_workers < 0 ? cores : settings.num_workers, findings.back()));
  }
  const auto tokenizer = tokenizer_for(settings, splits[0].split);
  const datasets::Split* train = names[0] == settings.data.train_split ? &splits[0].split : nullptr;
  CheckResult result;
  for (size_t i = 0; i < splits.size(); ++i) {
    const datasets::Split& split = splits[i].split;
    std::ranges::move(datasets::find_overlap(splits[i], std::span(splits).first(i)), std::back_inserter(findings[i]));
    if (tokenizer) {
      findings[i].push_back(
          datasets::find_truncated(split, *tokenizer, settings.input.max_query_len, settings.input.knowledge_segments));
      findings[i].push_back(datasets::find_unknown_texts(split, *tokenizer));
    }
    result.splits.push_back(describe_split(split, train, std::move(findings[i])));
  }
  return result;
}

void print_checked_split(const Call& call, const CheckedSplit& split) {
  call.print("{}: {} rows on {} images, {} with knowledge, from {}\n", split.name, split.rows, split.images,
             split.rows_with_knowledge, split.source);
  if (split.outlines + split.points + split.tissue > 0)
    call.print("  {} outlines, {} points and {} pieces of tissue\n", split.outlines, split.points, split.tissue);
  const auto [small, median, large] = split.box_side_px;
  call.print("  box side: median {:.0f} px{}, and 80% are from {:.0f} to {:.0f}\n", median,
             split.box_side_share ? fmt::format(" ({:.2f} of the image's)", (*split.box_side_share)[1]) : "", small,
             large);
  if (split.text_alone) call.print("  the text alone scores Acc@0.50 {:.2f}%\n", 100 * *split.text_alone);
  if (split.rows_with_several_expressions > 0) {
    call.print("  {} rows have several expressions; eval reads the first, and --aug_expression says what train reads\n",
               split.rows_with_several_expressions);
  }
  if (const auto [groups, rows, ceiling] = split.ambiguity; groups > 0) {
    call.print(
        "  {} ambiguous groups: {} rows share image and text with another box, which sets a ceiling of {:.2f}%\n",
        groups, rows, 100 * ceiling);
  }
  for (const datasets::Finding& finding : split.findings) {
    if (finding.cases.empty()) continue;
    call.print("  {}: {} {}\n", finding.is_fatal ? "FAULT" : "note", finding.cases.size(), finding.what);
    for (const std::string& one : finding.cases | std::views::take(3)) call.print("    {}\n", one);
  }
}

Json run_check(const Call& call) {
  const CheckSettings settings = Layered<CheckSettings>({}, read_training_config(call.flags), call.flags).settings;
  const CheckResult result = check_data_set(settings);
  if (settings.json) call.print("{}", json_line(result.to_json()));
  for (const CheckedSplit& split : result.splits) {
    if (!settings.json) print_checked_split(call, split);
  }
  std::fflush(stdout);
  if (call.is_program && result.faults() > 0)
    refuse("{} faults would stop training or evaluation; --json lists them all", result.faults());
  return {{"results", result.to_json()}, {"faults", result.faults()}};
}

}  // namespace

Command check_command() {
  return {"check",
          "Look for faults in a data set before training on it",
          "--data_root set",
          "data_root config split_root image_base train_split test_split json",
          declared<CheckSettings>(),
          run_check};
}

}  // namespace pathvg::commands
