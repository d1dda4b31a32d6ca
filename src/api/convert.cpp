
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/datasets/knowledge.h"
#include "pathvg/compat/pth_split.h"
#include "settings.h"

namespace pathvg {
namespace {

Annotation converted_row(const Json& json, const std::string& image_base, BaseNames& names) {
  Annotation row = as_pth_row(parse_annotation(json));
  if (row.box.area() == 0)
    refuse("bbox {} is under a pixel wide or high, and a .pth split holds whole pixels", excerpt(json["bbox"]));
  if (row.expressions[0].empty()) refuse("the expression is empty without its brackets");
  if (!image_base.empty()) {
    names.claim(row.image);
    row.image = fs::path(image_base) / base_name(row.image);
  }
  return row;
}

void join_knowledge(std::vector<Annotation>& rows, const std::string& source) {
  const KnowledgeJoin join(read_split(source));
  size_t matched = 0;
  for (Annotation& row : rows) {
    const auto* knowledge = join.find(row);
    if (knowledge == nullptr) continue;
    ++matched;
    if (row.has_knowledge()) continue;
    row.knowledge = *knowledge;
    row = as_pth_row(std::move(row));
  }
  if (matched == 0) refuse("{}: has knowledge for none of these rows; is it the same split?", source);
  fmt::print("found knowledge for {} of {} rows in {}\n", matched, rows.size(), source);
}

}  // namespace

void ConvertSettings::declare(OptionSet& set) {
  set.add("input_jsonl", &input_jsonl, "The annotations");
  set.add("output_pth", &output_pth, "The split to write, which the released code reads too");
  set.add("image_base", &image_base, "A folder to put before each image's base name; without it, paths stay as given");
  set.add("knowledge_from", &knowledge_from, "A split with the same boxes and expressions, whose knowledge to take");
  set.add("skip_invalid", &skip_invalid, "Leave out bad rows, where otherwise they fail the run");
}

void run_convert(const Json& flags) {
  const auto settings = settings_from<ConvertSettings>(flags);
  require(settings.input_jsonl, "input_jsonl");
  require(settings.output_pth, "output_pth");
  refuse_same_file(settings.input_jsonl, settings.output_pth);
  refuse_same_file(settings.knowledge_from, settings.output_pth);
  std::vector<Annotation> rows;
  BaseNames names;
  const auto problems = read_jsonl(settings.input_jsonl, [&](const Json& row, size_t /*line*/) {
    rows.push_back(converted_row(row, settings.image_base, names));
  });
  if (!settings.skip_invalid) refuse_bad_rows(problems);
  if (rows.empty())
    refuse("{}: has no {}rows{}", settings.input_jsonl, problems.empty() ? "" : "good ", list_some(problems));
  if (!problems.empty()) logger().warn("left out {} bad rows:{}", problems.size(), list_some(problems));
  if (!settings.knowledge_from.empty()) join_knowledge(rows, settings.knowledge_from);
  write_pth_rows(settings.output_pth, rows);
  fmt::print("wrote {} rows, {} with knowledge, to {}\n", rows.size(),
             std::ranges::count_if(rows, &Annotation::has_knowledge), settings.output_pth);
}

}  // namespace pathvg
