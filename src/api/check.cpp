#include <cmath>
#include <set>
#include <thread>

#include "pathvg/core/log.h"
#include "pathvg/datasets/audit.h"
#include "pathvg/datasets/data_set.h"
#include "pathvg/metrics/metrics.h"
#include "pathvg/grounding/pretrained.h"
#include "settings.h"

namespace pathvg {
namespace {

constexpr int findings_format_version = 1;

std::vector<std::string> splits_to_check(const DataOptions& data) {
  std::vector<std::string> names;
  for (const std::string& name : {data.train_split, std::string("val")}) {
    if (has_split(data, name)) names.push_back(name);
  }
  for (const std::string& name : test_split_names(data)) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty())
    refuse("no split train, val, testA, testB or test is in {}; set --data_root or --test_split",
           data.split_root.empty() ? data.data_root : data.split_root);
  return names;
}

/// Without a network the other checks still run.
std::optional<WordPiece> tokenizer_for(const CheckSettings& settings, const std::vector<InspectedSplit>& splits) try {
  if (PretrainedOptions{.text_encoder = settings.text_encoder}.has_text_encoder())
    return pretrained_tokenizer(settings.text_encoder);
  return WordPiece::from_texts(all_texts(splits[0].split, settings.input));
} catch (const Error& error) {
  logger().warn("truncated texts are not looked for: {}", error.what());
  return {};
}

/// The 10th, 50th and 90th percentile of the side of a square of each box's area.
Json box_sides(const Split& split, bool over_image_side) {
  std::vector<double> sides;
  for (const Annotation& row : split.rows)
    sides.push_back(std::sqrt(row.box.area()) / (over_image_side ? std::max(row.size.width, row.size.height) : 1));
  std::ranges::sort(sides);
  return {sides[sides.size() / 10], sides[sides.size() / 2], sides[sides.size() * 9 / 10]};
}

Json describe_split(const Split& split, const Split* train, const std::vector<Finding>& findings) {
  std::set<std::string> images;
  for (const Annotation& row : split.rows) images.insert(row.image);
  const auto [groups, rows, ceiling] = measure_ambiguity(split);
  Json facts = {{"source", split.source},     {"rows", split.rows.size()},
                {"images", images.size()},    {"rows_with_knowledge", split.rows_with_knowledge()},
                {"ambiguous_groups", groups}, {"ambiguous_rows", rows},
                {"ceiling", ceiling},         {"box_side_px", box_sides(split, false)}};
  facts["rows_with_several_expressions"] =
      std::ranges::count_if(split.rows, [](const Annotation& row) { return row.expressions.size() > 1; });
  if (split.knows_sizes()) facts["box_side_share"] = box_sides(split, true);
  if (train != nullptr && train != &split)
    facts["text_alone"] = Metrics(split, predict_blind(*train, split)).accuracy(0.5);
  for (const Finding& finding : findings) facts["findings"][finding.key] = finding.cases;
  return facts;
}

void print_split(const std::string& name, const Json& facts, const std::vector<Finding>& findings) {
  const auto count = [&](const char* key) { return facts[key].get<size_t>(); };
  fmt::print("{}: {} rows on {} images, {} with knowledge, from {}\n", name, count("rows"), count("images"),
             count("rows_with_knowledge"), facts["source"].get<std::string>());
  const auto sides = facts["box_side_px"].get<std::array<double, 3>>();
  fmt::print("  box side: median {:.0f} px{}, and 80% are from {:.0f} to {:.0f}\n", sides[1],
             facts.contains("box_side_share")
                 ? fmt::format(" ({:.2f} of the image's)", facts["box_side_share"][1].get<double>())
                 : "",
             sides[0], sides[2]);
  if (facts.contains("text_alone"))
    fmt::print("  the text alone scores Acc@0.50 {:.2f}%\n", 100 * facts["text_alone"].get<double>());
  if (count("rows_with_several_expressions") > 0) {
    fmt::print("  {} rows have several expressions; eval reads the first, and --aug_expression says what train reads\n",
               count("rows_with_several_expressions"));
  }
  if (count("ambiguous_groups") > 0) {
    fmt::print(
        "  {} ambiguous groups: {} rows share image and text with another box, which sets a ceiling of {:.2f}%\n",
        count("ambiguous_groups"), count("ambiguous_rows"), 100 * facts["ceiling"].get<double>());
  }
  for (const Finding& finding : findings) {
    if (finding.cases.empty()) continue;
    fmt::print("  {}: {} {}\n", finding.stops_work ? "FAULT" : "note", finding.cases.size(), finding.what);
    for (size_t i = 0; i < std::min<size_t>(3, finding.cases.size()); ++i) fmt::print("    {}\n", finding.cases[i]);
  }
}

}  // namespace

void CheckSettings::declare(OptionSet& set) {
  set.begin_group("Check");
  set.add("config", &config, "A training config, for where the data is and how much text is read");
  set.add("text_encoder", &text_encoder, "Whose vocabulary cuts the texts into pieces");
  set.add("num_workers", &num_workers, "Threads that decode images; -1 is one for each core").range(-1, 256);
  set.add("json", &json, "Print a JSON object with every case, not a summary");
  data.declare(set);
  input.declare(set);
}

void run_check(const Json& flags) {
  CheckSettings settings;
  Json given = read_training_config(settings_from<CheckSettings>(flags).config);
  given.update(flags);
  assign_known(settings, given);
  if (settings.num_workers < 0)
    settings.num_workers = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 32U));
  const std::vector<std::string> names = splits_to_check(settings.data);
  std::vector<InspectedSplit> splits;
  std::vector<std::vector<Finding>> findings;
  for (const std::string& name : names) {
    Split split = open_split(settings.data, name, BadRows::note);
    findings.push_back({{"bad_rows", "rows are bad", true, split.bad_rows}});
    splits.push_back(inspect_images(std::move(split), settings.data, settings.num_workers, findings.back()));
  }
  const std::optional<WordPiece> tokenizer = tokenizer_for(settings, splits);
  const Split* train = names[0] == settings.data.train_split ? &splits[0].split : nullptr;
  Json report = {{"version", findings_format_version}};
  size_t faults = 0;
  for (size_t i = 0; i < splits.size(); ++i) {
    const Split& split = splits[i].split;
    std::ranges::move(find_overlap(splits[i], std::span(splits).first(i)), std::back_inserter(findings[i]));
    if (tokenizer) findings[i].push_back(find_truncated(split, *tokenizer, settings.input));
    if (tokenizer) findings[i].push_back(find_unknown_texts(split, *tokenizer));
    for (const Finding& finding : findings[i]) faults += finding.stops_work ? finding.cases.size() : 0;
    const Json& facts = report["splits"][split.name] = describe_split(split, train, findings[i]);
    if (!settings.json) print_split(split.name, facts, findings[i]);
  }
  if (settings.json) fmt::print("{}", json_line(report));
  std::fflush(stdout);
  if (faults > 0) refuse("{} faults would stop training or evaluation; --json lists them all", faults);
}

}  // namespace pathvg
