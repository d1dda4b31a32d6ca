#include "base/core/console.h"
#include "base/core/fail.h"
#include "base/output/text_table.h"
#include "commands.h"
#include "commands/ask.h"
#include "commands/report.h"
#include "commands/review.h"
#include "commands/viewing.h"
#include "ml/dist/launch.h"

namespace pathvg {
namespace {

void run_report_train(const Json& flags) {
  const auto settings = settings_from<commands::ReportTrainSettings>(flags);
  dist::run_ranks(settings.dist, [&](const dist::Group& group) {
    const train::TrainResult result = commands::train_report_model(settings, console(), group);
    if (group.is_main()) print_result("{}\n", result.best_checkpoint.string());
  });
}

void print_written_report(const reports::WrittenReport& report) {
  print_result("{}{}\n", report.id, report.status == "failed" ? ": failed" : "");
  if (report.status != "failed") print_result("{}\n", report.text());
  if (report.is_unlike_training()) print_result("[This slide is unlike the training slides.]\n");
  if (!report.unsure.empty()) print_result("[Unsure of: {}]\n", fmt::join(report.unsure, "; "));
  for (const std::string& caution : report.cautions) print_result("[Caution: {}]\n", caution);
  print_result("\n");
}

void run_report_write(const Json& flags) {
  const auto settings = settings_from<commands::ReportWriteSettings>(flags);
  const commands::ReportWriteResult result = commands::write_slide_reports(settings, console());
  if (settings.json) print_result("{}", json_line(result.to_json()));
  std::vector<std::string> errors;
  for (const reports::WrittenReport& report : result.slides) {
    if (!settings.json) print_written_report(report);
    if (!report.error.empty()) errors.push_back(report.error);
  }
  refuse_failed_slides(errors, result.slides.size());
}

void run_ask(const Json& flags) {
  const auto settings = settings_from<commands::AskSettings>(flags);
  const commands::AskResult result = commands::ask_slides(settings, console());
  if (settings.json) print_result("{}", json_line(result.to_json()));
  std::vector<std::string> errors;
  for (const ask::Inquiry& inquiry : result.inquiries) {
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
  const auto settings = settings_from<commands::ViewingSettings>(flags);
  const commands::ViewingResult result = commands::read_viewings(settings, console());
  std::vector<std::vector<std::string>> rows{{"folder", "viewings", "inspects", "peeks"}};
  for (const commands::ViewingOutcome& one : result.slides) {
    const auto count = [&](regions::ActionKind kind) {
      return std::to_string(std::ranges::count(one.record.actions, kind, &regions::Action::kind));
    };
    rows.push_back({one.folder, std::to_string(one.viewings), count(regions::ActionKind::inspect),
                    count(regions::ActionKind::peek)});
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
       commands::serve_review(settings_from<commands::ReviewSettings>(flags), console(), print_address))
    rows.push_back({folder, std::to_string(regions), std::to_string(accepted), std::to_string(rejected)});
  print_result("{}", text_table(rows));
}

}  // namespace

void refuse_failed_slides(const std::vector<std::string>& errors, size_t slides) {
  std::fflush(stdout);
  if (!errors.empty()) refuse("{} of {} slides failed, wholly or in part:{}", errors.size(), slides, list_some(errors));
}

std::vector<Command> slide_commands() {
  return {command<commands::ReportTrainSettings>(
              "report train", "Learn to write reports, or to classify slides, from their features", run_report_train),
          command<commands::ReportWriteSettings>("report write", "Write each slide's report, with its evidence",
                                                 run_report_write),
          command<commands::AskSettings>(
              "ask", "Answer questions about slides with a vision-language model, and show the evidence", run_ask),
          command<commands::ViewingSettings>("viewing", "Turn a slide viewer's log into the regions that were examined",
                                             run_viewing),
          command<commands::ReviewSettings>("review", "Serve a page on which to accept, correct or reject regions",
                                            run_review)};
}

}  // namespace pathvg
