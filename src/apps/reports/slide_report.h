#pragma once

#include <span>

#include "apps/reports/written_report.h"
#include "data/slide/slide.h"

namespace pathvg::reports {

/// One slide's report with its evidence. Without the slide, which may be null, the page shows only where the tiles lie.
void write_report_page(const fs::path& path, const WrittenReport& report, const slide::Slide* slide);

/// A list of the reports, with a link to each one's page at pages/NAME.html.
void write_report_index(const fs::path& path, std::span<const WrittenReport> reports, const std::string& model);

}  // namespace pathvg::reports
