#pragma once

#include <set>
#include <span>

#include "apps/reports/report_files.h"

namespace pathvg::reports {

/// A phrase that fewer patients have may be about one of them, such as a record's number or a relative's illness.
inline constexpr size_t fewest_patients_of_a_phrase = 3;

/// The values of slots that several patients have in their reports. Only those may be stored in a model, or written.
class SharedPhrases {
 public:
  explicit SharedPhrases(std::span<const SlideReport> reports);

  [[nodiscard]] bool contains(const std::string& phrase) const;

 private:
  std::set<std::string> keys_;
};

}  // namespace pathvg::reports
