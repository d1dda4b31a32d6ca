#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "apps/reports/report.h"
#include "apps/reports/shared_phrases.h"
#include "base/core/json.h"

namespace pathvg::reports {

/// A slot whose values exclude each other. A model gives a logit for each value.
struct Choice {
  std::vector<std::string> values =
      {};                            ///< Each in its commonest spelling. An empty one means that the slot is absent.
  std::vector<double> numbers = {};  ///< If the values are measurements, their sizes, in rising order.
  int finding = -1;                  ///< The finding whose tiles decide it; -1 for a slot of the whole slide.
  size_t examples = 0;               ///< The training reports that have a value for it.
  size_t first_logit = 0;
};

/// The value that stands for any measurement in the choice of an attribute.
inline constexpr std::string_view some_number = "#";

/// A slot with more different numbers than this holds measurements, and not grades.
inline constexpr size_t most_grades = 10;

struct KnownAttribute {
  std::string key;
  int choice = 0;
  int number_choice = -1;  ///< The choice among its measurements; -1 if it has none.
};

struct KnownFinding {
  std::string name;
  std::vector<KnownAttribute> attributes = {};
  size_t examples = 0;
};

/// A set of attributes that a finding has had in an organ. Choosing among these keeps the attributes in agreement, as a
/// Gleason score must be with its grade group.
struct Variant {
  int finding = 0;
  std::vector<Attribute> attributes = {};  ///< As they are printed, with some_number for a measurement.
  std::vector<int> values = {};            ///< For each of the finding's known attributes, the index of its value.
  /// For each of those, the least and the greatest measurement seen, by their indices; -1 where there is none.
  std::vector<std::pair<int, int>> seen_numbers = {};
  size_t examples = 0;
};

struct KnownOrgan {
  int procedure_choice = 0;
  int note_choice = 0;
  std::vector<std::vector<int>> combinations = {};  ///< Each set of findings that it has had, in its commonest order.
  std::vector<Variant> variants = {};
};

/// What a model should say of a slide.
struct Targets {
  std::vector<int> values;    ///< For each choice, the index of its value; -1 if it does not apply, or is unknown.
  std::vector<int> findings;  ///< Those of the report's findings that are known.
};

/// All that the training reports have said, and so all that a model can write. A model's logits are one for each
/// finding, followed by those of each choice.
class Vocabulary {
 public:
  static constexpr int organ_choice = 0;

  /// Refuses reports that are too varied to learn as slots.
  explicit Vocabulary(std::span<const Report> reports);
  /// Refuses JSON that to_json did not give.
  static Vocabulary from_json(const Json& json);
  [[nodiscard]] Json to_json() const;
  /// A copy with the same logits, in which every other phrase is empty. Such a slot is left out of a report.
  [[nodiscard]] Vocabulary with_only(const SharedPhrases& shared) const;

  [[nodiscard]] const std::vector<Choice>& choices() const { return choices_; }
  [[nodiscard]] const std::vector<KnownFinding>& findings() const { return findings_; }
  /// In the order of the organ choice's values.
  [[nodiscard]] const std::vector<KnownOrgan>& organs() const { return organs_; }
  [[nodiscard]] size_t logit_count() const { return choices_.back().first_logit + choices_.back().values.size(); }

  /// A measurement that training never had counts as the nearest one that it did.
  [[nodiscard]] Targets targets_of(const Report& report) const;

 private:
  Vocabulary() = default;
  int add_choice(const std::vector<std::string>& spellings, int finding);
  void add_attributes(int finding, std::span<const Finding* const> examples);
  void add_combinations(std::span<const Report* const> examples, KnownOrgan& organ) const;
  void add_variant(const Finding& finding, const Targets& targets, KnownOrgan& organ) const;
  [[nodiscard]] int index_of_finding(const std::string& name) const;
  [[nodiscard]] int index_of_value(int choice, const std::string& value) const;
  void index_names();
  void check() const;

  std::vector<Choice> choices_;
  std::vector<KnownFinding> findings_;
  std::vector<KnownOrgan> organs_;
  // By slot_key, the index of each finding, and of each value of each choice.
  std::map<std::string, int> finding_of_key_;
  std::vector<std::map<std::string, int>> value_of_key_;
};

}  // namespace pathvg::reports
