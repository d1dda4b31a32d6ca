#include "base/core/patients.h"

#include <algorithm>
#include <regex>

#include "base/core/strings.h"

namespace pathvg {

std::string patient_in_name(std::string_view name) {
  std::string lower = ascii_lower(name.substr(0, 255));
  // This spares most names the expression, which is slow for a split of a million rows.
  const auto holds = [&](const char* start) { return lower.find(start) != std::string::npos; };
  if (std::ranges::none_of(std::array{"tcga", "c3l-", "c3n-", "gtex-", "pit_", "_node"}, holds)) return "";
  static const std::regex known(
      R"((?:^|[^a-z0-9])(tcga[-._][a-z0-9]{2}[-._][a-z0-9]{4}|c3[ln]-\d{5}|gtex-[a-z0-9]{4,5}|pit_\d+_\d+|)"
      R"(patient_\d+(?=_node))(?![a-z0-9]))");
  std::smatch parts;
  if (!std::regex_search(lower, parts, known)) return "";
  std::string patient = parts[1];
  // R turns a barcode's dashes into dots.
  if (patient.starts_with("tcga")) patient[4] = patient[7] = '-';
  std::ranges::transform(patient, patient.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return patient;
}

bool continues_id(std::string_view id, std::string_view name) {
  return ascii_lower(name).starts_with(ascii_lower(id)) && letters_and_digits(name.substr(id.size(), 1)).empty();
}

}  // namespace pathvg
