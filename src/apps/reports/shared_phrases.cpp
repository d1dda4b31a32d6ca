#include "apps/reports/shared_phrases.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "apps/reports/vocabulary.h"

namespace pathvg::reports {
namespace {

/// A number without a unit and with four digits measures nothing on a slide. It is a year, or a record's.
bool holds_record_numbers(const Choice& choice) {
  return choice.numbers.size() > 1 && choice.numbers.back() >= 1000 &&
         choice.values.back().find_first_not_of("0123456789. ") == std::string::npos;
}

}  // namespace

SharedPhrases::SharedPhrases(std::span<const SlideReport> reports) {
  std::map<std::string, std::set<std::string>> patients;
  for (const SlideReport& source : reports) {
    const Report report = parse_report(source.text);
    std::vector<std::string> phrases{report.organ, report.procedure, report.note};
    for (const Finding& finding : report.findings) {
      phrases.push_back(finding.name);
      for (const Attribute& one : finding.attributes) phrases.insert(phrases.end(), {one.key, one.value, one.lead});
    }
    for (const std::string& phrase : phrases) patients[slot_key(phrase)].insert(source.patient);
  }
  for (const auto& [key, its_patients] : patients) {
    if (its_patients.size() >= fewest_patients_of_a_phrase) keys_.insert(key);
  }
}

bool SharedPhrases::contains(const std::string& phrase) const { return keys_.contains(slot_key(phrase)); }

Vocabulary Vocabulary::with_only(const SharedPhrases& shared) const {
  Vocabulary clean;
  std::tie(clean.choices_, clean.findings_, clean.organs_) = std::tie(choices_, findings_, organs_);
  const auto blank_if_rare = [&](std::string& phrase) {
    if (phrase != some_number && !shared.contains(phrase)) phrase.clear();
  };
  for (Choice& choice : clean.choices_) {
    if (choice.numbers.empty()) std::ranges::for_each(choice.values, blank_if_rare);
    if (!holds_record_numbers(choice)) continue;
    // The model reads each number only as a share of their range, so it computes the same from these.
    const auto [least, greatest] = std::pair(choice.numbers.front(), choice.numbers.back());
    for (double& number : choice.numbers) number = std::round(1e3 * (number - least) / (greatest - least)) / 1e3;
    std::ranges::fill(choice.values, "");
    choice.examples = 0;
  }
  std::map<std::string, std::string> stand_ins;
  const auto rename_if_rare = [&](std::string& key) {
    if (!shared.contains(key))
      key = stand_ins.try_emplace(key, "rare attribute " + std::to_string(stand_ins.size() + 1)).first->second;
  };
  for (KnownFinding& finding : clean.findings_) {
    blank_if_rare(finding.name);
    for (KnownAttribute& attribute : finding.attributes) rename_if_rare(attribute.key);
  }
  for (KnownOrgan& organ : clean.organs_) {
    for (Variant& variant : organ.variants) {
      for (Attribute& attribute : variant.attributes) {
        if (!shared.contains(attribute.key) || !shared.contains(attribute.lead)) attribute.lead = attribute.value = "";
        blank_if_rare(attribute.value);
        rename_if_rare(attribute.key);
      }
    }
  }
  clean.index_names();
  return clean;
}

}  // namespace pathvg::reports
