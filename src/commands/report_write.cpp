#include <fmt/ranges.h>

#include "apps/reports/report_writing.h"
#include "commands/settings.h"

namespace pathvg::commands {
namespace {

void print_written_report(const Call& call, const reports::WrittenReport& report) {
  call.print("{}{}\n", report.id, report.status == "failed" ? ": failed" : "");
  if (report.status != "failed") call.print("{}\n", report.text());
  if (report.is_unlike_training()) call.print("[This slide is unlike the training slides.]\n");
  if (!report.unsure.empty()) call.print("[Unsure of: {}]\n", fmt::join(report.unsure, "; "));
  for (const std::string& caution : report.cautions) call.print("[Caution: {}]\n", caution);
  call.print("\n");
}

Json run_report_write(const Call& call) {
  const auto settings = settings_from<reports::ReportWriteSettings>(call.flags);
  require(!settings.checkpoint.empty(), "checkpoint");
  require(!settings.features.empty() || !settings.slide.empty(), "features or --slide");
  require(!settings.output_dir.empty(), "output_dir");
  if (!settings.features.empty()) warn_of_unused(settings, "encoder saturation min_tissue", "with --features");
  const std::vector<reports::WrittenReport> written = reports::write_slide_reports(settings);
  if (settings.json) call.print("{}", json_line(reports::details_of(written)));
  std::vector<std::string> errors;
  for (const reports::WrittenReport& report : written) {
    if (!settings.json) print_written_report(call, report);
    if (!report.error.empty()) errors.push_back(report.error);
  }
  call.refuse_errors(errors, fmt::format("of {} slides failed, wholly or in part", written.size()));
  return reports::details_of(written);
}

}  // namespace

Command report_write_command() {
  return {"report write",
          "Write each slide's report, with its evidence",
          "--checkpoint runs/reports --slide slides --output_dir written",
          "checkpoint slide features output_dir cases min_confidence mpp json device",
          declared<reports::ReportWriteSettings>(),
          run_report_write};
}

}  // namespace pathvg::commands
