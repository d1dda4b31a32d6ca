#include "commands.h"
#include "pathvg/api/ask.h"
#include "pathvg/api/report.h"
#include "pathvg/api/review.h"
#include "pathvg/api/viewing.h"
#include "pathvg/core/console.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/text_table.h"
#include "pathvg/dist/launch.h"

namespace pathvg {
namespace {

void run_report_train(const Json& flags) {
  const auto settings = settings_from<api::ReportTrainSettings>(flags);
  dist::run_ranks(settings.dist, [&](const dist::Group& group) {
    const train::TrainResult result = api::train_report_model(settings, console(), group);
    if (group.is_main()) print_result("{}\n", result.best_checkpoint.string());
  });
}

void print_written_report(const reporting::WrittenReport& report) {
  print_result("{}{}\n", report.id, report.status == "failed" ? ": failed" : "");
  if (report.status != "failed") print_result("{}\n", report.text());
  if (report.is_unlike_training()) print_result("[This slide is unlike the training slides.]\n");
  if (!report.unsure.empty()) print_result("[Unsure of: {}]\n", fmt::join(report.unsure, "; "));
  for (const std::string& caution : report.cautions) print_result("[Caution: {}]\n", caution);
  print_result("\n");
}

void run_report_write(const Json& flags) {
  const auto settings = settings_from<api::ReportWriteSettings>(flags);
  const api::ReportWriteResult result = api::write_slide_reports(settings, console());
  if (settings.json) print_result("{}", json_line(result.to_json()));
  std::vector<std::string> errors;
  for (const reporting::WrittenReport& report : result.slides) {
    if (!settings.json) print_written_report(report);
    if (!report.error.empty()) errors.push_back(report.error);
  }
  refuse_failed_slides(errors, result.slides.size());
}

void run_ask(const Json& flags) {
  const auto settings = settings_from<api::AskSettings>(flags);
  const api::AskResult result = api::ask_slides(settings, console());
  if (settings.json) print_result("{}", json_line(result.to_json()));
  std::vector<std::string> errors;
  for (const agent::Inquiry& inquiry : result.inquiries) {
    if (!inquiry.error.empty()) errors.push_back(fmt::format("{}: {}", inquiry.question.id, inquiry.error));
    if (settings.json) continue;
    print_result("{}: {}\n  {}{}", inquiry.question.id, inquiry.question.text, inquiry.status,
                 inquiry.answer.empty() ? "\n" : ": " + json_line(inquiry.answer));
  }
  std::fflush(stdout);
  if (!errors.empty())
    refuse("{} of {} questions failed:{}", errors.size(), result.inquiries.size(), list_some(errors));
}

void run_viewing(const Json& flags) {
  const auto settings = settings_from<api::ViewingSettings>(flags);
  const api::ViewingResult result = api::read_viewings(settings, console());
  std::vector<std::vector<std::string>> rows{{"folder", "viewings", "inspects", "peeks"}};
  for (const api::ViewingOutcome& one : result.slides) {
    const auto count = [&](viewing::ActionKind kind) {
      return std::to_string(std::ranges::count(one.record.actions, kind, &viewing::Action::kind));
    };
    rows.push_back({one.folder, std::to_string(one.viewings), count(viewing::ActionKind::inspect),
                    count(viewing::ActionKind::peek)});
  }
  print_result("{}", settings.json ? json_line(result.to_json()) : text_table(rows));
  std::fflush(stdout);
  if (!result.failures.empty())
    refuse("{} logs or slides could not be used:{}", result.failures.size(), list_some(result.failures));
}

void run_review(const Json& flags) {
  const auto print_address = [](const std::string& address) {
    print_result("{}\n", address);
    flush_standard_output();
  };
  std::vector<std::vector<std::string>> rows{{"folder", "regions", "accepted", "rejected"}};
  for (const auto& [folder, regions, accepted, rejected] :
       api::serve_review(settings_from<api::ReviewSettings>(flags), console(), print_address))
    rows.push_back({folder, std::to_string(regions), std::to_string(accepted), std::to_string(rejected)});
  print_result("{}", text_table(rows));
}

}  // namespace

void refuse_failed_slides(const std::vector<std::string>& errors, size_t slides) {
  std::fflush(stdout);
  if (!errors.empty()) refuse("{} of {} slides failed, wholly or in part:{}", errors.size(), slides, list_some(errors));
}

std::vector<Command> slide_commands() {
  return {
      command<api::ReportTrainSettings>(
          "report train", "Learn to write reports, or to classify slides, from their features", run_report_train),
      command<api::ReportWriteSettings>("report write", "Write each slide's report, with its evidence",
                                        run_report_write),
      command<api::AskSettings>(
          "ask", "Answer questions about slides with a vision-language model, and show the evidence", run_ask),
      command<api::ViewingSettings>("viewing", "Turn a slide viewer's log into the regions that were examined",
                                    run_viewing),
      command<api::ReviewSettings>("review", "Serve a page on which to accept, correct or reject regions", run_review)};
}

}  // namespace pathvg
