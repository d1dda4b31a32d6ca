#include "apps/search/cohort_report.h"

#include <set>

#include "apps/search/count_cells.h"
#include "base/output/pictures.h"

namespace pathvg::search {
namespace {

/// Every byte of the folder's name is percent-encoded, so that no name can change what the link means.
Html slide_link(const SlideOutcome& outcome) {
  return html(R"(<a href="./{}/report.html">{}</a>{})", url_segment(outcome.name), outcome.name,
              outcome.error.empty() ? "" : " (incomplete)");
}

Html cohort_table(std::span<const SlideOutcome> outcomes, const std::string& text, const std::string& colour) {
  std::vector<std::pair<const SlideOutcome*, const Tally*>> rows;
  for (const SlideOutcome& outcome : outcomes) {
    for (const Tally& tally : outcome.tallies) {
      if (tally.text == text) rows.emplace_back(&outcome, &tally);
    }
  }
  double highest = 0;
  for (const auto& [outcome, tally] : rows) highest = std::max(highest, tally->per_mm2().value_or(0));
  Html lines = html("<tr><th>Slide</th>");
  for (const std::string& cell : count_header) lines += html("<th>{}</th>", cell);
  for (const auto& [outcome, tally] : rows) {
    lines +=
        html("\n<tr><td>{}</td>", tally->outline.empty() ? slide_link(*outcome) : html("&emsp;{}", tally->outline));
    for (const std::string& cell : count_cells(*tally)) lines += html("<td>{}</td>", cell);
    lines += html(R"(<td><div style="height:10px;width:{:.0f}px;background:{}"></div></td>)",
                  highest > 0 ? 200 * tally->per_mm2().value_or(0) / highest : 0, colour);
  }
  return html("<table>{}</table>", lines);
}

}  // namespace

void write_cohort_report(const fs::path& path, std::span<const SlideOutcome> outcomes,
                         std::span<const std::string> texts) {
  std::set<std::string> cautions;
  Html failures;
  std::vector<Tally> tallies;
  for (const SlideOutcome& outcome : outcomes) {
    tallies.insert(tallies.end(), outcome.tallies.begin(), outcome.tallies.end());
    cautions.insert(outcome.cautions.begin(), outcome.cautions.end());
    if (!outcome.error.empty())
      failures += html(R"(<p class="warning"><b>{}</b>: {}</p>)", outcome.name, outcome.error);
  }
  Html body = reasons_for_no_count(tallies);
  for (const std::string& caution : cautions) body += html(R"(<p class="warning">Caution: {}.</p>)", caution);
  if (!failures.markup.empty())
    body += section("Slides that failed", "Wholly or in part. A slide that failed wholly has no count.", failures);
  for (size_t index = 0; index < texts.size(); ++index) {
    body +=
        section(texts[index], "The bars compare the counts per mm². A slide's name leads to its map and its regions.",
                cohort_table(outcomes, texts[index], css_colour(index)));
  }
  write_page(path, "Cohort",
             fmt::format("{} slides. summary.csv has these figures, and regions.csv every region.", outcomes.size()),
             body);
}

}  // namespace pathvg::search
