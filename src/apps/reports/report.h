#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A pathology report in the form of the REG 2025 challenge, taken apart into slots:
//
//   Prostate, biopsy;                                     the organ and the procedure
//     1. Acinar adenocarcinoma, grade group 2, tumor volume: 35%    a finding with two attributes
//     2. Acute prostatitis
//
//   Note) The specimen includes muscle proper.            the note

namespace pathvg::reports {

struct Attribute {
  enum class Place : uint8_t { after_comma, after_space, in_brackets, own_line };

  std::string key;    ///< In lower case, such as "tumor volume". No two attributes of a finding share one.
  std::string value;  ///< Such as "35%".
  std::string lead;   ///< What is printed before the value, such as "tumor volume: ". May be empty.
  Place place = Place::after_comma;
};

struct Finding {
  std::string name;
  std::vector<Attribute> attributes = {};

  [[nodiscard]] std::string printed() const;
};

/// Any part may be empty. A plain label, such as "tumour", is a report with one finding and nothing else.
struct Report {
  std::string organ = {};
  std::string procedure = {};  ///< With the semicolon that ends it, if there is one.
  std::vector<Finding> findings = {};
  bool is_numbered = false;
  std::string note = {};
  /// The text as it was given, if the slots do not print back to the same words. Otherwise it is empty.
  std::string whole = {};

  [[nodiscard]] std::string printed() const;
};

/// Never refuses, and loses no word.
Report parse_report(std::string_view text);

/// Two spellings of a slot's value are the same value if they have the same key. Letter case, spaces and a final stop
/// or semicolon do not count.
std::string slot_key(std::string_view value);

}  // namespace pathvg::reports
