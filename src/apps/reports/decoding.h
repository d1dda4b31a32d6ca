#pragma once

#include <optional>
#include <span>

#include "apps/reports/vocabulary.h"

// From a model's logits to a report.

namespace pathvg::reports {

/// What the logits of each kind of slot are divided by, so that its confidences come true as often as they say. They
/// change no slot's value, except that a number's range follows them.
struct Temperatures {
  double organ = 1;
  double procedure = 1;
  double finding = 1;
  double attribute = 1;  ///< Also for the note.
  double number = 1;
};

struct DraftSlot {
  std::string value;  ///< Empty for a slot that is absent.
  double confidence = 1;
  bool had_no_choice = false;  ///< Whether training had no other value, so that the confidence says nothing.
};

/// The ends of the range in which a measurement lies with a probability of at least 90%, spelt as in the reports.
struct NumberRange {
  std::string low;
  std::string high;
};

struct DraftAttribute {
  std::string key;
  DraftSlot slot;  ///< Its confidence supposes that the finding is right. That of a measurement is its range's.
  std::optional<NumberRange> range = {};
  bool is_left_out =
      false;  ///< Whether it is a measurement that is too uncertain for the report. It then has no value.
};

struct DraftFinding {
  int index = 0;  ///< In the vocabulary.
  DraftSlot slot;
  std::vector<DraftAttribute> attributes = {};
};

/// A report that a model has written, with its confidence in each slot.
struct Draft {
  Report report;
  DraftSlot organ;
  DraftSlot procedure;
  DraftSlot note;
  std::vector<DraftFinding> findings;
  /// The organ's other findings that have a probability of at least a tenth, likeliest first, without attributes.
  std::vector<DraftFinding> also_considered;
  bool has_unnamed_finding = false;  ///< Whether it chose a finding that too few patients had for it to be written.
};

/// Chooses the likeliest organ. Then it chooses the likeliest of the combinations of findings that this organ has had
/// in training, and for each finding the likeliest of its variants there.
Draft write_draft(const Vocabulary& vocabulary, std::span<const float> logits, const Temperatures& temperatures);

}  // namespace pathvg::reports
