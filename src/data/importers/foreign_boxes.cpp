#include "data/importers/foreign_boxes.h"

#include <cmath>
#include <numbers>

#include "base/core/fail.h"
#include "base/core/patients.h"
#include "base/core/strings.h"

namespace pathvg::datasets {

std::vector<std::string> ForeignKeys::group_names() const {
  if (!group.empty()) return {letters_and_digits(group)};
  // "group" comes last, since in a file that also has one of the others it names a study's arm.
  ColumnNames names = patient_columns;
  names.insert(names.end(), {"slide", "slideid", "group"});
  return names;
}

std::vector<std::string> ForeignKeys::text_names() const {
  if (!text.empty()) return {letters_and_digits(text)};
  return {"expression", "text", "caption", "sentence", "label", "class", "category", "description"};
}

std::vector<std::string> ForeignKeys::text_names_beside_class() const {
  std::vector<std::string> names = text_names();
  if (text.empty()) std::erase(names, "description");
  return names;
}

Annotation empty_image(std::string image, std::string group) {
  Annotation row;
  row.image = std::move(image);
  row.group = std::move(group);
  return row;
}

std::string split_named(std::string_view name) {
  // COCO's own folders have a year in their names, as in val2017.
  std::string word = letters_and_digits(name);
  if (word.size() > 4 && word.find_first_of("0123456789") == word.size() - 4) word.resize(word.size() - 4);
  if (word == "train" || word == "training") return "train";
  if (word == "val" || word == "valid" || word == "validation" || word == "dev") return "val";
  return word == "test" || word == "testing" || word == "testa" || word == "testb" || word == "holdout" ||
                 word == "heldout"
             ? "test"
             : "";
}

std::string split_among_words(const std::string& name) {
  for (const std::string& word : split(name, '_')) {
    if (!split_named(word).empty()) return split_named(word);
  }
  return "";
}

Box turned_box(const Box& box, double degrees) {
  if (degrees == 0) return box;
  const double cosine = std::abs(std::cos(degrees * std::numbers::pi / 180));
  const double sine = std::abs(std::sin(degrees * std::numbers::pi / 180));
  const double wider = (box.width() * (cosine - 1) + box.height() * sine) / 2;
  const double higher = (box.height() * (cosine - 1) + box.width() * sine) / 2;
  return {box.x1 - wider, box.y1 - higher, box.x2 + wider, box.y2 + higher};
}

std::vector<std::string> read_lines(const fs::path& path) {
  const std::string text = read_file(path);
  within(path.string(), [&] { refuse_utf16(text); });
  std::vector<std::string> lines = split(strip_bom(text), text.find('\n') == std::string::npos ? '\r' : '\n');
  for (std::string& line : lines) line = std::string(trim(line));
  return lines;
}

}  // namespace pathvg::datasets
