#include "pathvg/search/tables.h"

#include "pathvg/core/csv.h"
#include "pathvg/core/fail.h"

namespace pathvg::search {
namespace {

struct TableFile {
  const char* name;
  const char* header;
};

constexpr TableFile summary_table{
    "summary.csv",
    "slide,text,outline,status,complete,count,tissue_mm2,per_mm2,tissue_share,hot_spot_count,hot_spot_x1,hot_spot_y1,"
    "hot_spot_x2,hot_spot_y2"};
constexpr TableFile regions_table{"regions.csv", "slide,text,rank,score,x1,y1,x2,y2,width_um,height_um"};

std::string number_cell(std::optional<double> value) { return value ? fmt::format("{:.6g}", *value) : ""; }

std::string box_cells(const Box& box) {
  return fmt::format("{:.0f},{:.0f},{:.0f},{:.0f}", box.x1, box.y1, box.x2, box.y2);
}

std::string summary_line(const SlideOutcome& outcome, const Tally& tally) {
  std::string status = tally.count > 0 ? "found" : "no_match";
  if (tally.count == 0 && !tally.tissue_share) status = "no_tissue";
  std::string hot_spot = tally.tissue_mm2 ? "0,,,," : ",,,,";
  if (tally.hot_spot) hot_spot = fmt::format("{},{}", tally.hot_spot->count, box_cells(tally.hot_spot->field));
  return fmt::format("{},{},{},{},{},{},{},{},{},{}\n", csv_text(outcome.name), csv_text(tally.text),
                     csv_text(tally.outline), status, outcome.error.empty(), tally.count, number_cell(tally.tissue_mm2),
                     number_cell(tally.per_mm2()), number_cell(tally.tissue_share), hot_spot);
}

}  // namespace

void write_tables(const fs::path& folder, std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  AtomicFile summary(folder / summary_table.name);
  AtomicFile regions(folder / regions_table.name);
  summary.write(fmt::format("{}\n", summary_table.header));
  regions.write(fmt::format("{}\n", regions_table.header));
  for (const SlideOutcome& outcome : outcomes) {
    for (const Tally& tally : outcome.tallies) summary.write(summary_line(outcome, tally));
    for (const std::string& text : outcome.tallies.empty() ? texts : texts.first(0))
      summary.write(fmt::format("{},{},\"\",failed,false,,,,,,,,,\n", csv_text(outcome.name), csv_text(text)));
    const auto microns = [&](double pixels) { return outcome.mpp > 0 ? number_cell(pixels * outcome.mpp) : ""; };
    for (size_t rank = 1; const auto& [box, score, text] : outcome.regions) {
      regions.write(fmt::format("{},{},{},{:.4f},{},{},{}\n", csv_text(outcome.name), csv_text(text), rank++, score,
                                box_cells(box), microns(box.width()), microns(box.height())));
    }
  }
  summary.commit();
  regions.commit();
}

}  // namespace pathvg::search
