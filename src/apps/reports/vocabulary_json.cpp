#include <nlohmann/json.hpp>

#include "apps/reports/vocabulary.h"
#include "base/core/fail.h"

namespace pathvg::reports {

// The names of these fields are part of the format of a report model's checkpoint.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attribute, key, value, lead, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, values, numbers, finding, examples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownAttribute, key, choice, number_choice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownFinding, name, attributes, examples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, finding, attributes, values, seen_numbers, examples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownOrgan, procedure_choice, note_choice, combinations, variants)

Json Vocabulary::to_json() const {
  return nlohmann::json{{"choices", choices_}, {"findings", findings_}, {"organs", organs_}};
}

Vocabulary Vocabulary::from_json(const Json& json) try {
  const nlohmann::json stored = json;
  Vocabulary vocabulary;
  stored.at("choices").get_to(vocabulary.choices_);
  stored.at("findings").get_to(vocabulary.findings_);
  stored.at("organs").get_to(vocabulary.organs_);
  vocabulary.check();
  vocabulary.index_names();
  return vocabulary;
} catch (const Json::exception& error) {
  refuse("its vocabulary is damaged: {}", error.what());
}

/// Checks every index, so that a damaged file cannot make the decoder read out of bounds.
void Vocabulary::check() const {
  const auto require = [](bool holds) {
    if (!holds) refuse("its vocabulary is damaged: its parts do not fit together");
  };
  const auto require_index = [&](int index, const auto& list) { require(index >= 0 && index < std::ssize(list)); };
  require(!choices_.empty() && !findings_.empty() && organs_.size() == choices_[organ_choice].values.size());
  for (const Choice& choice : choices_) {
    require(!choice.values.empty() && (choice.numbers.empty() || choice.numbers.size() == choice.values.size()));
    if (choice.finding != -1) require_index(choice.finding, findings_);
  }
  for (const KnownFinding& finding : findings_) {
    for (const KnownAttribute& attribute : finding.attributes) {
      require_index(attribute.choice, choices_);
      if (attribute.number_choice == -1) continue;
      require_index(attribute.number_choice, choices_);
      require(!choices_[attribute.number_choice].numbers.empty());
    }
  }
  for (const KnownOrgan& organ : organs_) {
    require_index(organ.procedure_choice, choices_);
    require_index(organ.note_choice, choices_);
    require(!organ.combinations.empty());
    for (const Variant& variant : organ.variants) {
      require_index(variant.finding, findings_);
      const std::vector<KnownAttribute>& known = findings_[variant.finding].attributes;
      require(variant.values.size() == known.size() && variant.seen_numbers.size() == known.size());
      for (size_t i = 0; i < known.size(); ++i) require_index(variant.values[i], choices_[known[i].choice].values);
      for (const Attribute& one : variant.attributes)
        require(std::ranges::count(known, one.key, &KnownAttribute::key) > 0);
    }
    for (const std::vector<int>& combination : organ.combinations) {
      for (const int finding : combination) require(std::ranges::count(organ.variants, finding, &Variant::finding) > 0);
    }
  }
}

}  // namespace pathvg::reports
