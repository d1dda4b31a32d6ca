#include "commands/settings.h"
#include "data/splits/image_files.h"
#include "data/splits/knowledge.h"
#include "grounding/compat/pth_split.h"

namespace pathvg::commands {
namespace {

struct ConvertSettings {
  fs::path input_jsonl;
  fs::path output_pth;
  fs::path image_base;
  fs::path knowledge_from;
  bool skip_invalid = false;

  void declare(OptionSet& set);
};

datasets::Annotation converted_row(const Json& json, const fs::path& image_base, datasets::BaseNames& names) {
  datasets::Annotation row = datasets::as_pth_row(datasets::parse_annotation(json));
  if (json["bbox"].is_null()) refuse("a .pth split cannot hold a row without a box; train on the JSONL file itself");
  if (row.box.area() == 0)
    refuse("bbox {} is under a pixel wide or high, and a .pth split holds whole pixels", excerpt(json["bbox"]));
  if (row.expressions[0].empty()) refuse("the expression is empty without its brackets");
  if (!image_base.empty()) {
    names.claim(row.image);
    row.image = image_base / datasets::base_name(row.image);
  }
  return row;
}

/// Returns how many rows the source has knowledge for.
size_t join_knowledge(std::vector<datasets::Annotation>& rows, const fs::path& source) {
  const datasets::KnowledgeJoin join(datasets::read_split(source, compat::read_pth_or_jsonl_rows));
  size_t matched = 0;
  for (datasets::Annotation& row : rows) {
    const auto* knowledge = join.find(row);
    if (knowledge == nullptr) continue;
    ++matched;
    if (row.has_knowledge()) continue;
    row.knowledge = *knowledge;
    row = datasets::as_pth_row(std::move(row));
  }
  if (matched == 0) refuse("{}: has knowledge for none of these rows; is it the same split?", source.string());
  return matched;
}

void ConvertSettings::declare(OptionSet& set) {
  set.add("input_jsonl", &input_jsonl, "The JSONL split to convert");
  set.add("output_pth", &output_pth, "The .pth split to write, which the released code reads too");
  set.add("image_base", &image_base, "A folder to put before each image's base name; without it, paths stay as given");
  set.add("knowledge_from", &knowledge_from,
          "Take knowledge sentences from this split, which has the same boxes and expressions");
  set.add("skip_invalid", &skip_invalid, "Leave out bad rows, which otherwise stop the conversion");
}

Json run_jsonl2pth(const Call& call) {
  const auto settings = settings_from<ConvertSettings>(call.flags);
  require(!settings.input_jsonl.empty(), "input_jsonl");
  require(!settings.output_pth.empty(), "output_pth");
  refuse_same_file(settings.input_jsonl, settings.output_pth);
  refuse_same_file(settings.knowledge_from, settings.output_pth);
  if (const fs::path& output = settings.output_pth;
      fs::is_regular_file(output) && !fs::is_empty(output) && !compat::is_own_pth_split(output))
    refuse("{}: was not written by jsonl2pth, and would be replaced; move it away, or write somewhere else",
           output.string());
  std::vector<datasets::Annotation> rows;
  datasets::BaseNames names;
  const auto problems = read_jsonl(settings.input_jsonl, [&](const Json& row, size_t /*line*/) {
    rows.push_back(converted_row(row, settings.image_base, names));
  });
  if (!settings.skip_invalid) datasets::refuse_bad_rows(problems);
  if (rows.empty())
    refuse("{}: has no {}rows{}", settings.input_jsonl.string(), problems.empty() ? "" : "good ", list_some(problems));
  if (!problems.empty()) log_warning("left out {} bad rows:{}", problems.size(), list_some(problems));
  const size_t matched = settings.knowledge_from.empty() ? 0 : join_knowledge(rows, settings.knowledge_from);
  compat::write_pth_rows(settings.output_pth, rows);
  const auto with_knowledge = std::ranges::count_if(rows, &datasets::Annotation::has_knowledge);
  if (!settings.knowledge_from.empty())
    call.print("found knowledge for {} of {} rows in {}\n", matched, rows.size(), settings.knowledge_from.string());
  call.print("wrote {} rows, {} with knowledge, to {}\n", rows.size(), with_knowledge, settings.output_pth.string());
  return {{"rows", rows.size()}, {"rows_with_knowledge", with_knowledge}, {"rows_matched", matched}};
}

}  // namespace

Command jsonl2pth_command() {
  return {"jsonl2pth",
          "Convert JSONL annotations to a .pth split",
          "--input_jsonl train.jsonl --output_pth split/train.pth --image_base images",
          "",
          declared<ConvertSettings>(),
          run_jsonl2pth};
}

}  // namespace pathvg::commands
