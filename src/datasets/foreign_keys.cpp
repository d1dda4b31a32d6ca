#include "pathvg/core/strings.h"
#include "pathvg/datasets/foreign_boxes.h"

namespace pathvg::datasets {

std::vector<std::string> ForeignKeys::group_names() const {
  if (!group.empty()) return {letters_and_digits(group)};
  // "group" comes last, since in a file that also has one of the others it names a study's arm.
  return {"patient", "patientid", "case", "caseid", "slide", "slideid", "group"};
}

std::vector<std::string> ForeignKeys::text_names() const {
  if (!text.empty()) return {letters_and_digits(text)};
  return {"expression", "text", "caption", "sentence", "description", "label", "class", "category"};
}

}  // namespace pathvg::datasets
