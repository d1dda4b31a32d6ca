#pragma once

#include <fmt/format.h>

#include <set>

#include "apps/search/counting.h"
#include "base/output/html.h"
#include "base/text/trained_texts.h"

namespace pathvg::search {

inline const std::vector<std::string> count_header{
    "Count", "Tissue (mm²)", "Per mm²", "Tissue covered (%)", "Hot spot", "Precision and recall in validation",
    "Review"};

/// A tally's cells under count_header. Those that are unknown are empty.
inline std::vector<std::string> count_cells(const Tally& tally) {
  const std::optional<double> density = tally.per_mm2();
  const std::optional<text::Threshold>& measured = tally.validation;
  std::string review = tally.accepted + tally.rejected > 0
                           ? fmt::format("{} accepted, {} rejected", tally.accepted, tally.rejected)
                           : "";
  if (!review.empty() && tally.model_count) review += fmt::format("; the model counted {}", *tally.model_count);
  return {tally.count ? std::to_string(*tally.count) : "no count",
          tally.tissue_mm2 ? fmt::format("{:.3f}", *tally.tissue_mm2) : "",
          density ? fmt::format("{:.2f}", *density) : "",
          tally.tissue_share ? fmt::format("{:.1f}", 100 * *tally.tissue_share) : "",
          tally.hot_spot ? std::to_string(tally.hot_spot->count) : "",
          measured ? fmt::format("{:.0f}% and {:.0f}%, of {} targets", 100 * measured->precision,
                                 100 * measured->recall, measured->targets)
                   : "not measured",
          review};
}

/// A paragraph for each different reason why some of the tallies have no count.
inline Html reasons_for_no_count(std::span<const Tally> tallies) {
  std::set<std::string> reasons;
  for (const Tally& tally : tallies) reasons.insert(tally.why_no_count);
  reasons.erase("");
  Html paragraphs;
  for (const std::string& reason : reasons) paragraphs += html(R"(<p class="warning">No count: {}.</p>)", reason);
  return paragraphs;
}

}  // namespace pathvg::search
