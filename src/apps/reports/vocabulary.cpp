#include "apps/reports/vocabulary.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::reports {
namespace {

constexpr size_t most_findings = 1000;
constexpr size_t most_values = 1000;

/// Items that belong together, with the largest group first. Ties keep the order of their keys.
template <class Item, class Key>
std::vector<std::vector<Item>> grouped(const std::vector<Item>& items, const Key& key_of) {
  std::map<std::decay_t<decltype(key_of(items[0]))>, std::vector<Item>> by_key;
  for (const Item& item : items) by_key[key_of(item)].push_back(item);
  std::vector<std::vector<Item>> groups;
  for (auto& [key, group] : by_key) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &std::vector<Item>::size);
  return groups;
}

template <class Item>
Item commonest(const std::vector<Item>& items) {
  return grouped(items, std::identity())[0][0];
}

struct Measurement {
  double size = 0;
  std::string unit;
};

/// Reads "35%", "1.5 mm" or "12".
std::optional<Measurement> as_measurement(const std::string& value) {
  const std::string key = slot_key(value);
  const size_t digits = std::min(key.find_first_not_of("0123456789."), key.size());
  const std::optional<double> size = parse_number(key.substr(0, digits));
  constexpr std::array units{"", "%", "mm", "cm", "um", "µm"};
  if (!size || std::ranges::count(units, key.substr(digits)) == 0) return std::nullopt;
  return Measurement{*size, key.substr(digits)};
}

std::string value_of_attribute(const Finding& finding, const std::string& key) {
  const auto found = std::ranges::find(finding.attributes, key, &Attribute::key);
  return found != finding.attributes.end() ? found->value : "";
}

/// Replaces the measurements among an attribute's values with some_number, and returns them. Only those in the
/// commonest unit count, since sizes in different units cannot be put in order.
std::vector<std::string> take_measurements(std::vector<std::string>& values) {
  std::vector<std::string> units;
  std::set<double> sizes;
  for (const std::string& value : values) {
    const std::optional<Measurement> measurement = as_measurement(value);
    if (!measurement) continue;
    units.push_back(measurement->unit);
    sizes.insert(measurement->size);
  }
  if (units.empty()) return {};
  const std::string unit = commonest(units);
  std::vector<std::string> taken;
  for (std::string& value : values) {
    const std::optional<Measurement> measurement = as_measurement(value);
    if (measurement && measurement->unit == unit && (!unit.empty() || sizes.size() > most_grades))
      taken.push_back(std::exchange(value, some_number));
  }
  return taken;
}

Choice choice_of_measurements(const std::vector<std::string>& spellings, int finding) {
  std::map<double, std::vector<std::string>> by_size;
  for (const std::string& spelling : spellings)
    by_size[as_measurement(spelling).value_or(Measurement()).size].push_back(spelling);
  Choice choice{.finding = finding, .examples = spellings.size()};
  for (const auto& [size, same] : by_size) {
    choice.numbers.push_back(size);
    choice.values.push_back(commonest(same));
  }
  return choice;
}

int index_of_nearest(const Choice& choice, const std::string& value) {
  const std::optional<Measurement> measurement = as_measurement(value);
  if (!measurement || measurement->unit != as_measurement(choice.values[0]).value_or(Measurement()).unit) return -1;
  const auto distance = [&](double size) { return std::abs(size - measurement->size); };
  return static_cast<int>(std::ranges::min_element(choice.numbers, {}, distance) - choice.numbers.begin());
}

}  // namespace

Vocabulary::Vocabulary(std::span<const Report> reports) {
  std::vector<const Report*> all;
  std::vector<std::string> organ_names;
  std::vector<const Finding*> all_findings;
  for (const Report& report : reports) {
    all.push_back(&report);
    organ_names.push_back(report.organ);
    for (const Finding& finding : report.findings) all_findings.push_back(&finding);
  }
  add_choice(organ_names, -1);
  const auto by_name = grouped(all_findings, [](const Finding* finding) { return slot_key(finding->name); });
  if (by_name.empty()) refuse("no report has a finding");
  if (by_name.size() > most_findings)
    refuse("the reports have {} different findings, and the limit is {}; they must be structured, and not free text",
           by_name.size(), most_findings);
  for (const std::vector<const Finding*>& examples : by_name) {
    std::vector<std::string> spellings;
    for (const Finding* finding : examples) spellings.push_back(finding->name);
    findings_.push_back({.name = commonest(spellings), .examples = examples.size()});
    add_attributes(static_cast<int>(findings_.size() - 1), examples);
  }
  // This grouping has the order of the organ choice's values.
  const auto by_organ = grouped(all, [](const Report* report) { return slot_key(report->organ); });
  for (const std::vector<const Report*>& examples : by_organ) {
    std::vector<std::string> procedures;
    std::vector<std::string> notes;
    for (const Report* report : examples) {
      procedures.push_back(report->procedure);
      notes.push_back(report->note);
    }
    organs_.push_back({add_choice(procedures, -1), add_choice(notes, -1)});
  }
  index_names();
  for (size_t organ = 0; organ < organs_.size(); ++organ) add_combinations(by_organ[organ], organs_[organ]);
}

int Vocabulary::add_choice(const std::vector<std::string>& spellings, int finding) {
  Choice& choice = choices_.emplace_back(Choice{.finding = finding, .examples = spellings.size()});
  for (const std::vector<std::string>& same : grouped(spellings, slot_key)) choice.values.push_back(commonest(same));
  return static_cast<int>(choices_.size() - 1);
}

void Vocabulary::add_attributes(int finding, std::span<const Finding* const> examples) {
  std::set<std::string> keys;
  for (const Finding* example : examples) {
    for (const Attribute& attribute : example->attributes) keys.insert(attribute.key);
  }
  for (const std::string& key : keys) {
    std::vector<std::string> values;
    for (const Finding* example : examples) values.push_back(value_of_attribute(*example, key));
    const std::vector<std::string> measurements = take_measurements(values);
    KnownAttribute& known =
        findings_[finding].attributes.emplace_back(KnownAttribute{key, add_choice(values, finding)});
    if (measurements.empty()) continue;
    known.number_choice = static_cast<int>(choices_.size());
    choices_.push_back(choice_of_measurements(measurements, finding));
  }
}

void Vocabulary::index_names() {
  for (const KnownFinding& finding : findings_) finding_of_key_.emplace(slot_key(finding.name), finding_of_key_.size());
  for (size_t next_logit = findings_.size(); Choice& choice : choices_) {
    if (choice.values.size() > most_values)
      refuse(
          "a slot has {} different values, such as \"{:.80}\", and the limit is {}; the reports must be structured, "
          "and not free text",
          choice.values.size(), choice.values.back(), most_values);
    choice.first_logit = std::exchange(next_logit, next_logit + choice.values.size());
    std::map<std::string, int>& index = value_of_key_.emplace_back();
    for (int value = 0; const std::string& spelling : choice.values) index.emplace(slot_key(spelling), value++);
  }
}

void Vocabulary::add_combinations(std::span<const Report* const> examples, KnownOrgan& organ) const {
  std::vector<std::vector<int>> lists;
  for (const Report* report : examples) {
    const Targets targets = targets_of(*report);
    lists.push_back(targets.findings);
    for (const int finding : targets.findings) {
      const auto is_it = [&](const Finding& one) { return index_of_finding(one.name) == finding; };
      add_variant(*std::ranges::find_if(report->findings, is_it), targets, organ);
    }
  }
  const auto as_set = [](const std::vector<int>& list) { return std::set(list.begin(), list.end()); };
  for (const auto& same_set : grouped(lists, as_set)) organ.combinations.push_back(commonest(same_set));
}

void Vocabulary::add_variant(const Finding& finding, const Targets& targets, KnownOrgan& organ) const {
  Variant fresh{.finding = index_of_finding(finding.name), .attributes = finding.attributes};
  const std::vector<KnownAttribute>& known = findings_[fresh.finding].attributes;
  for (const KnownAttribute& attribute : known) fresh.values.push_back(targets.values[attribute.choice]);
  auto variant = std::ranges::find_if(organ.variants, [&](const Variant& other) {
    return other.finding == fresh.finding && other.values == fresh.values;
  });
  if (variant == organ.variants.end()) {
    for (Attribute& attribute : fresh.attributes) {
      const int choice = std::ranges::find(known, attribute.key, &KnownAttribute::key)->choice;
      attribute.value = choices_[choice].values[targets.values[choice]];
    }
    fresh.seen_numbers.assign(known.size(), {-1, -1});
    variant = organ.variants.insert(variant, std::move(fresh));
  }
  ++variant->examples;
  for (size_t i = 0; i < known.size(); ++i) {
    const int number = known[i].number_choice < 0 ? -1 : targets.values[known[i].number_choice];
    auto& [least, greatest] = variant->seen_numbers[i];
    least = least < 0 ? number : std::min(least, number);
    greatest = std::max(greatest, number);
  }
}

int Vocabulary::index_of_finding(const std::string& name) const {
  const auto found = finding_of_key_.find(slot_key(name));
  return found != finding_of_key_.end() ? found->second : -1;
}

int Vocabulary::index_of_value(int choice, const std::string& value) const {
  const auto found = value_of_key_[choice].find(slot_key(value));
  return found != value_of_key_[choice].end() ? found->second : -1;
}

Targets Vocabulary::targets_of(const Report& report) const {
  Targets targets{std::vector(choices_.size(), -1), {}};
  const auto set = [&](int choice, const std::string& value) {
    return targets.values[choice] = index_of_value(choice, value);
  };
  if (const int organ = set(organ_choice, report.organ); organ >= 0) {
    set(organs_[organ].procedure_choice, report.procedure);
    set(organs_[organ].note_choice, report.note);
  }
  for (const Finding& finding : report.findings) {
    const int index = index_of_finding(finding.name);
    // Of a finding that a report lists twice, only the first counts.
    if (index < 0 || std::ranges::count(targets.findings, index) > 0) continue;
    targets.findings.push_back(index);
    for (const auto& [key, choice, number_choice] : findings_[index].attributes) {
      const std::string value = value_of_attribute(finding, key);
      const int number = number_choice < 0 ? -1 : index_of_nearest(choices_[number_choice], value);
      if (number >= 0) targets.values[number_choice] = number;
      set(choice, number >= 0 ? std::string(some_number) : value);
    }
  }
  return targets;
}

}  // namespace pathvg::reports
