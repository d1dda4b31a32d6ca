#include <numeric>

#include "apps/ask/agent.h"
#include "apps/ask/inquiry_report.h"
#include "apps/ask/search_navigator.h"
#include "apps/search/options.h"
#include "base/core/prefetcher.h"
#include "base/core/progress.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "base/text/unicode.h"
#include "commands/settings.h"
#include "ml/device/options.h"

namespace pathvg::commands {
namespace {

struct AskSettings {
  std::vector<std::string> slide;
  std::vector<std::string> question;
  std::vector<std::string> choice;
  fs::path questions;
  fs::path output_dir;
  bool json = false;

  std::string endpoint;
  std::string llm;
  std::string vlm_endpoint;
  std::string vlm;
  int parallel = 4;
  int max_tokens = 512;
  int timeout = 120;
  int retries = 6;

  fs::path regions;
  ask::NavigatorSettings navigator;
  ask::AgentOptions agent;

  void declare(OptionSet& set);
};

void check_ask_request(const AskSettings& settings) {
  require(!settings.slide.empty(), "slide");
  if (settings.question.empty() == settings.questions.empty()) refuse("give either --question or --questions");
  if (!settings.questions.empty()) warn_of_unused(settings, "choice", "with --questions");
  if (settings.choice.size() == 1 || settings.choice.size() > 26)
    refuse("give --choice from 2 to 26 times, or not at all");
  const std::array navigators{!settings.navigator.model.checkpoint.empty(), !settings.navigator.model.encoder.empty(),
                              !settings.regions.empty()};
  if (std::ranges::count(navigators, true) != 1)
    refuse("give one of --checkpoint, --encoder and --regions, to say where to look");
  require(!settings.endpoint.empty(), "endpoint");
  require(!settings.llm.empty(), "llm");
  require(!settings.output_dir.empty(), "output_dir");
  settings.navigator.search.scale.check();
  std::ranges::for_each(settings.slide, require_readable);
  if (!settings.regions.empty()) require_readable(settings.regions);
}

/// An inquiry for each question. One that fits no slide has failed already.
std::vector<ask::Inquiry> plan_inquiries(const AskSettings& settings) {
  std::vector<slide::ListedSlide> slides = slide::list_slides({settings.slide.begin(), settings.slide.end()});
  if (slides.size() > 1 && !settings.regions.empty() && !fs::is_directory(settings.regions))
    refuse("for several slides, --regions must be a folder with a file for each");
  for (slide::ListedSlide& slide : slides) slide.mpp = slide.mpp > 0 ? slide.mpp : settings.navigator.search.scale.mpp;
  std::vector<ask::Inquiry> inquiries;
  for (const std::vector<std::string>* texts : {&settings.question, &settings.choice}) {
    for (const std::string& text : *texts) {
      if (trim(text).empty() || !text::is_utf8(text)) refuse("a question or a choice is empty, or is not UTF-8");
    }
  }
  for (const slide::ListedSlide& slide : slides) {
    for (const std::string& text : settings.question) inquiries.push_back({{slide.name, text, settings.choice}, slide});
  }
  if (settings.questions.empty()) return inquiries;
  for (const ask::Question& question : ask::read_questions(settings.questions)) {
    ask::Inquiry& inquiry = inquiries.emplace_back(ask::Inquiry{question});
    inquiry.error = failure_of_item(question.id, [&] { inquiry.slide = ask::slide_of(question.id, slides); });
  }
  if (std::ranges::count(inquiries, "", &ask::Inquiry::error) == 0)
    refuse("{}: none of its questions has a slide; {}", settings.questions.string(), inquiries[0].error);
  return inquiries;
}

net::ChatSettings executor_settings(const AskSettings& settings) {
  return {.endpoint = settings.endpoint,
          .model = settings.llm,
          .key = environment("PATHVG_API_KEY"),
          .cache = settings.output_dir / "replies.cache",
          .timeout_seconds = settings.timeout,
          .retries = settings.retries,
          .max_tokens = settings.max_tokens,
          .parallel = settings.parallel};
}

/// Returns nothing if the executor is the perceptor too. One server's key is never sent to another.
std::optional<net::ChatSettings> perceptor_settings(const AskSettings& settings) {
  net::ChatSettings own = executor_settings(settings);
  if (!settings.vlm.empty()) own.model = settings.vlm;
  if (!settings.vlm_endpoint.empty() && settings.vlm_endpoint != settings.endpoint) {
    own.endpoint = settings.vlm_endpoint;
    own.key = environment("PATHVG_VLM_API_KEY");
  }
  own.cache = settings.output_dir / "descriptions.cache";
  return own.endpoint == settings.endpoint && own.model == settings.llm ? std::nullopt : std::optional(own);
}

/// Answers the questions slide by slide, several at once, and writes each one's files as it ends.
void run_inquiries(const ask::Agent& agent, int parallel, const fs::path& folder,
                   std::vector<ask::Inquiry>& inquiries) {
  std::vector<size_t> order(inquiries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return inquiries[index].slide.name; });
  const auto inquire = [&](int64_t turn) {
    ask::Inquiry inquiry = inquiries[order[turn]];
    if (inquiry.error.empty()) agent.inquire(inquiry);
    return inquiry;
  };
  Prefetcher<ask::Inquiry> finished(0, std::ssize(order), inquire, parallel);
  Progress progress({"asking", "questions", std::ssize(order)});
  for (int64_t done = 0; const size_t index : order) {
    ask::Inquiry& inquiry = inquiries[index] = finished.next();
    write_json(folder / "traces" / fmt::format("{}.json", index + 1), inquiry.to_trace());
    ask::write_inquiry_page(folder / "pages" / fmt::format("{}.html", index + 1), inquiry);
    for (ask::Evidence& evidence : inquiry.evidence) evidence.picture.release();
    progress.update(++done);
  }
}

void AskSettings::declare(OptionSet& set) {
  set.begin_group("Questions");
  set.add("slide", &slide, slide::slides_help);
  set.add("question", &question, "A question to ask of every slide; may be repeated");
  set.add("choice", &choice, "One of the answers to choose from, for --question; may be repeated");
  set.add("questions", &questions, "In place of --question: a file in the form of WSI-VQA's JSON or SlideBench's CSV");
  set.add("output_dir", &output_dir, "Folder for the answers, their traces and their pages");
  set.add("json", &json, "Print the contents of answers.json in place of the list");

  set.begin_group("Servers");
  add_endpoint_options(set, &endpoint, &llm);
  set.add("vlm_endpoint", &vlm_endpoint,
          "Send the pictures to this server, and only text to --endpoint; its key is read from PATHVG_VLM_API_KEY");
  set.add("vlm", &vlm, "The name of the model that describes the pictures, if it is not --llm");
  set.add("parallel", &parallel, "The most questions under way at once, and the most requests to each model")
      .range(1, 64);
  add_request_options(set, &max_tokens, &timeout, &retries);
  agent.declare(set);

  set.begin_group("Navigator");
  set.add("checkpoint", &navigator.model.checkpoint, "A dense model that says where to look, and can count");
  set.add("encoder", &navigator.model.encoder, "In place of --checkpoint: a CLIP-shaped model such as vinid/plip");
  set.add(
      "regions", &regions,
      "In place of a model: a GeoJSON file of the regions to look at, in order, or a folder with one for each slide");
  set.add("features", &navigator.features,
          "The folder that keeps each tile's image features; by default features/ in the output folder");
  set.add("features_gb", &navigator.features_gb,
          "Size limit of the features folder in GB; the slides used longest ago make room")
      .range(0, 1e6);
  set.add("imsize", &navigator.model.imsize, "Scale tiles to this size; 0 is the size used in training").range(0, 4096);
  set.add("batch_size", &navigator.model.batch_size, "Tiles that the navigator takes at once; 0 suits the device")
      .range(0, 1024);
  navigator.search.declare_tiles(set);
  navigator.runtime.declare(set);
}

Json run_ask(const Call& call) {
  auto settings = settings_from<AskSettings>(call.flags);
  check_ask_request(settings);
  if (settings.navigator.features.empty()) settings.navigator.features = settings.output_dir / "features";
  settings.navigator.max_crops = settings.agent.max_crops;
  std::vector<ask::Inquiry> inquiries = plan_inquiries(settings);
  const FolderLock lock(settings.output_dir);
  OutputFolder output(settings.output_dir,
                      {"ask", R"(answers\.(json|html)|pages/\d+\.html|traces/\d+\.json)", {settings.questions}});
  const auto navigator =
      settings.regions.empty() ? ask::search_navigator(settings.navigator) : ask::given_regions(settings.regions);
  net::Chat executor(executor_settings(settings));
  std::optional<net::Chat> perceptor;
  if (const auto own = perceptor_settings(settings)) perceptor.emplace(*own);
  run_inquiries({*navigator, perceptor ? *perceptor : executor, executor, settings.agent}, settings.parallel,
                output.staging(), inquiries);
  if (output.owns("answers.json") && std::ranges::count(inquiries, "", &ask::Inquiry::error) == 0)
    refuse("every question failed, so the earlier answers in {} are kept; the first: {}", settings.output_dir.string(),
           inquiries[0].error);
  Json answers = Json::array();
  for (const ask::Inquiry& inquiry : inquiries) answers.push_back(inquiry.to_answer());
  write_json(output.staging() / "answers.json", answers);
  ask::write_inquiry_index(output.staging() / "answers.html", inquiries);
  output.commit("answers.json");
  log_info("{} new replies; the answers and their evidence are in {}",
           executor.questions_sent() + (perceptor ? perceptor->questions_sent() : 0),
           (settings.output_dir / "answers.html").string());
  std::string text;
  std::vector<std::string> errors;
  for (const ask::Inquiry& inquiry : inquiries) {
    if (!inquiry.error.empty()) errors.push_back(fmt::format("{}: {}", inquiry.question.id, inquiry.error));
    text += fmt::format("{}: {}\n  {}{}", inquiry.question.id, inquiry.question.text, inquiry.status,
                        inquiry.answer.empty() ? "\n" : ": " + json_line(inquiry.answer));
  }
  call.print("{}", settings.json ? json_line(answers) : text);
  call.refuse_errors(errors, fmt::format("of {} questions failed", inquiries.size()));
  return answers;
}

}  // namespace

Command ask_command() {
  return {"ask",
          "Answer questions about slides with a vision-language model, and show the evidence",
          "--slide case.svs --question \"Is there necrosis?\" --encoder vinid/plip --endpoint http://localhost:8080/v1 "
          "--llm NAME --output_dir answers",
          "slide question choice questions output_dir endpoint llm checkpoint encoder regions mpp",
          declared<AskSettings>(),
          run_ask};
}

}  // namespace pathvg::commands
