#include "apps/reports/slide_report.h"

#include <fmt/ranges.h>

#include "apps/reports/decoding.h"
#include "base/output/html.h"
#include "base/output/pictures.h"

namespace pathvg::reports {
namespace {

constexpr const char* research_only = "Written by a model, for research. It is not a diagnosis.";

/// A model's confidence is never certainty, so it is not rounded up to 100%.
std::string as_confidence(double fraction) {
  return fraction >= 0.995 ? "over 99%" : fmt::format("{:.0f}%", 100 * fraction);
}

Html report_text(const std::string& text) { return html(R"(<div class="report">{}</div>)", text); }

Html warnings_of(const WrittenReport& report) {
  Html warnings;
  const auto add = [&](const std::string& sentence) { warnings += html(R"(<p class="warning">{}</p>)", sentence); };
  if (!report.error.empty()) add("No report could be written: " + report.error);
  if (report.is_unlike_training())
    add("This slide is unlike those that the model learnt from, so its report and its confidences may mean nothing.");
  if (!report.unsure.empty()) add(fmt::format("The model is unsure of: {}.", fmt::join(report.unsure, "; ")));
  for (const std::string& caution : report.cautions) add("Caution: " + caution + ".");
  return warnings;
}

Html slots_table(const Draft& draft) {
  Cells rows{{"Slot", "Value", "Confidence"}};
  const auto add = [&](const std::string& name, const DraftSlot& slot) {
    if (!slot.value.empty())
      rows.push_back({name, slot.value.substr(0, slot.value.find_last_not_of(';') + 1),
                      slot.had_no_choice ? "it knows no other" : as_confidence(slot.confidence)});
  };
  add("Organ", draft.organ);
  add("Procedure", draft.procedure);
  for (const DraftFinding& finding : draft.findings) {
    add("Finding", finding.slot);
    for (const auto& [key, slot, range, is_left_out] : finding.attributes) {
      const std::string value = is_left_out ? "left out" : slot.value;
      add("– " + key,
          {range ? fmt::format("{} (from {} to {})", value, range->low, range->high) : value, slot.confidence});
    }
  }
  add("Note", draft.note);
  for (const DraftFinding& finding : draft.also_considered) add("Considered, but not reported", finding.slot);
  return html_table(rows);
}

/// The slide with each finding's evidence outlined, or without the slide, its tiles in grey.
Html evidence_map(const WrittenReport& report, const slide::Slide* slide) {
  Html marks;
  Html legend;
  for (size_t finding = report.evidence.size(); finding-- > 0;) {
    // Each further finding's outline lies a little inside, so that a tile can show that it supports several.
    for (const auto& [box, share] : report.evidence[finding]) {
      const double inset = std::min(0.04 * static_cast<double>(finding), 0.3) * box.width();
      marks += box_mark({box.x1 + inset, box.y1 + inset, box.x2 - inset, box.y2 - inset}, css_colour(finding), 3);
    }
  }
  for (size_t index = 0; const DraftFinding& finding : report.draft.findings)
    legend += html(R"(<span class="legend"><i class="key" style="background:{}"></i>{}</span> )", css_colour(index++),
                   finding.slot.value);
  if (slide != nullptr) {
    const Box extent = slide::box_of(slide->bounds());
    marks += scale_bar_mark(extent, report.mpp, 0.02);
    return html(R"(<figure class="map">{}<figcaption>{}</figcaption></figure>)",
                window_picture(*slide, extent, 1200, marks), legend);
  }
  Box extent = report.tiles[0];
  std::string squares;
  for (const Box& tile : report.tiles) {
    extent = {std::min(extent.x1, tile.x1), std::min(extent.y1, tile.y1), std::max(extent.x2, tile.x2),
              std::max(extent.y2, tile.y2)};
    squares += fmt::format("M{:.0f} {:.0f}H{:.0f}V{:.0f}H{:.0f}z", tile.x1, tile.y1, tile.x2, tile.y2, tile.x1);
  }
  return html(R"(<figure class="map"><svg viewBox="{} {} {} {}" role="img"><path d="{}" fill="#dde1e7"/>{}</svg>)"
              R"(<figcaption>{}<small>Grey is tissue. Give --slide to see it.</small></figcaption></figure>)",
              extent.x1, extent.y1, extent.width(), extent.height(), squares, marks, legend);
}

Html evidence_galleries(const WrittenReport& report, const slide::Slide* slide) {
  Html galleries;
  for (size_t index = 0; const DraftFinding& finding : report.draft.findings) {
    Html cards;
    for (const auto& [box, share] : report.evidence[index++]) {
      cards += card(slide != nullptr ? window_picture(*slide, box, 320, {}) : Html(),
                    fmt::format("{:.0f}% of the support", 100 * share),
                    fmt::format("at {:.0f}, {:.0f}{}", box.x1, box.y1, report.in_microns ? " µm" : ""));
    }
    galleries += html("<h3>{} <small>{}</small></h3>{}", finding.slot.value, as_confidence(finding.slot.confidence),
                      gallery(cards));
  }
  return galleries;
}

Html similar_cases(const WrittenReport& report) {
  Html cards;
  for (const SimilarCase& one : report.similar)
    cards += html("<figure><figcaption>{}<small>similarity {:.2f}</small></figcaption>{}</figure>", one.id,
                  one.similarity, report_text(one.report));
  return html(R"(<div class="charts">{}</div>)", cards);
}

}  // namespace

void write_report_page(const fs::path& path, const WrittenReport& report, const slide::Slide* slide) {
  Html body = warnings_of(report);
  if (report.status != "failed") body += report_text(report.text());
  if (report.status == "written") {
    body += section("Slots",
                    "An attribute's confidence supposes that its finding is right. That of a number is for its range.",
                    slots_table(report.draft));
    Html evidence = evidence_map(report, slide);
    evidence += evidence_galleries(report, slide);
    body += section("Evidence",
                    "The tiles that add most to the model's belief in each finding. They do not outline it.", evidence);
    if (!report.similar.empty())
      body += section("Similar training cases", "With their true reports.", similar_cases(report));
  }
  write_page(path, report.id, research_only, body);
}

void write_report_index(const fs::path& path, std::span<const WrittenReport> reports, const std::string& model) {
  Html rows;
  for (const WrittenReport& report : reports) {
    rows += html(R"(<tr><td><a href="pages/{}.html">{}</a><td class="text">{}<td class="text">{})"
                 "\n",
                 url_segment(report.name), report.id, report_text(report.text()), warnings_of(report));
  }
  write_page(path, "Slide reports", fmt::format("{} The model is {}.", research_only, model),
             html(R"(<table><tr><th>Slide<th class="text">Report<th class="text">Doubts{}</table>)", rows));
}

}  // namespace pathvg::reports
