#include <regex>

#include "apps/viewing/actions.h"
#include "apps/viewing/drafts.h"
#include "apps/viewing/viewing_report.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "base/output/table.h"
#include "commands/settings.h"
#include "data/labels/proposals.h"
#include "data/regions/viewing_record.h"
#include "data/slide/for_each_slide.h"

namespace pathvg::commands {
namespace {

struct ViewingSettings {
  std::vector<std::string> log;
  std::vector<std::string> slide;
  std::string slide_size;
  double objective = 0;
  double mpp = 0;
  int screen_width = 0;
  fs::path output_dir;
  bool json = false;

  viewing::ActionRules rules;

  std::string endpoint;
  std::string llm;
  int max_drafts = 100;
  int parallel = 4;
  int max_tokens = 128;
  int timeout = 120;
  int retries = 6;

  void declare(OptionSet& set);
};

struct ViewingOutcome {
  std::string name;
  fs::path folder;
  size_t viewings = 0;
  regions::ViewingRecord record;
};

struct ViewingResult {
  std::vector<ViewingOutcome> slides = {};
  std::vector<std::string> failures = {};  ///< Of logs and slides. One that fails stops no other.

  [[nodiscard]] Json to_json() const;
};

constexpr const char* viewings_index = "viewings.html";

Size parse_slide_size(const std::string& text) {
  if (text.empty()) return {};
  std::smatch sides;
  if (!std::regex_match(text, sides,
                        std::regex(R"(\s*([1-9]\d{0,5}|1000000)\s*(?:[xX,]|×)\s*([1-9]\d{0,5}|1000000)\s*)")))
    refuse("slide_size must be a width and a height of at most 1000000 pixels, as in 80000x60000, not \"{}\"", text);
  return {std::stoi(sides[1]), std::stoi(sides[2])};
}

viewing::GivenFacts check_viewing_request(const ViewingSettings& settings) {
  require(!settings.log.empty(), "log");
  require(!settings.output_dir.empty(), "output_dir");
  settings.rules.check();
  if (!settings.slide.empty() && !settings.slide_size.empty()) refuse("give either --slide or --slide_size");
  if (!settings.endpoint.empty()) require(!settings.llm.empty(), "llm");
  if (settings.endpoint.empty())
    warn_of_unused(settings, "llm max_drafts parallel max_tokens timeout retries", "without --endpoint");
  std::ranges::for_each(settings.slide, require_readable);
  return {.slides = slide::list_slides({settings.slide.begin(), settings.slide.end()}),
          .size = parse_slide_size(settings.slide_size.substr(0, 100)),
          .objective = settings.objective,
          .mpp = settings.mpp,
          .screen_width = settings.screen_width,
          .is_cohort = std::ranges::any_of(settings.slide, slide::is_cohort)};
}

[[noreturn]] void refuse_all_logs(const std::vector<std::string>& failures) {
  if (failures.empty()) refuse("--log has no recording of a viewing, or none of these slides");
  if (failures.size() == 1) refuse("{}", failures[0]);
  refuse("none of the logs can be used:{}", list_some(failures));
}

/// One slide's files go into the output folder itself, unless that already has a subfolder for each slide.
bool needs_subfolders(const fs::path& folder, size_t slides) {
  if (slides > 1 && fs::exists(folder / regions::actions_file))
    refuse("{}: holds the actions of a single slide, and these logs have {}; name another --output_dir",
           folder.string(), slides);
  return slides > 1 || fs::exists(folder / viewings_index);
}

void warn_of_no_actions(const viewing::ViewedSlide& viewed, const viewing::ActionRules& rules) {
  size_t views = 0;
  size_t overviews = 0;
  for (const viewing::Viewing& viewing : viewed.viewings) {
    views += viewing.size();
    overviews += std::ranges::count_if(
        viewing, [&](const auto& view) { return !rules.is_peek(view) && rules.is_overview(view.box, viewed.slide); });
  }
  log_warning(
      "{}: has no inspect, and {} of its {} views are overviews; on a small slide, raise "
      "--overview_share",
      viewed.name, overviews, views);
}

regions::ViewingRecord write_viewed_slide(const viewing::ViewedSlide& viewed, const ViewingSettings& settings,
                                          net::Chat* model, const fs::path& folder) {
  OutputFolder::Claim claim{
      "viewing", R"(actions\.(json|geojson)|report\.html)", {settings.log.begin(), settings.log.end()}};
  OutputFolder output(folder, std::move(claim));
  regions::ViewingRecord record{viewed.slide, viewing::find_actions(viewed, settings.rules)};
  if (std::ranges::count(record.actions, Origin::inspect, &regions::Action::origin) == 0)
    warn_of_no_actions(viewed, settings.rules);
  if (model != nullptr) {
    if (viewed.slide.path.empty()) refuse("{}: drafts need the slide's pictures; give --slide", viewed.name);
    record.drafted_by = settings.llm;
    viewing::add_drafts(record, *model, settings.max_drafts, settings.parallel);
  }
  record.write(output.staging() / regions::actions_file, folder);
  record.write_geojson(output.staging() / regions::actions_geojson_file);
  viewing::write_viewing_page(output.staging() / "report.html", viewed, record, settings.rules);
  output.commit(regions::actions_file);
  return record;
}

/// Lists the slides of earlier runs too, since their folders stay.
void write_viewings_index(OutputFolder& output, const fs::path& folder, const ViewingResult& result) {
  std::vector<viewing::ViewingLink> links;
  for (const fs::path& inner : datasets::list_proposal_folders(folder)) {
    const auto known = std::ranges::find(result.slides, inner, &ViewingOutcome::folder);
    failure_of_item(inner, [&] {
      links.emplace_back(inner.filename(), known != result.slides.end()
                                               ? known->record
                                               : regions::ViewingRecord::read(inner / regions::actions_file));
    });
  }
  viewing::write_viewing_index(output.staging() / viewings_index, links);
  output.commit();
}

void ViewingSettings::declare(OptionSet& set) {
  set.begin_group("Viewing");
  set.add("log", &log,
          "A recording of QuPath, its Patoloji Atlası extension or nuclei.io, a CSV table of timed views, a QuPath "
          "project, or a folder of them; may be repeated");
  set.add("slide", &slide,
          "The slide that was viewed, a folder of slides, or a CSV manifest; by default the file that the log names");
  set.add("slide_size", &slide_size, "In place of --slide: its size in pixels, such as 80000x60000");
  set.add("objective", &objective, "The power at which the slide was scanned; 0 reads it from the slide or the log")
      .range(0, 200);
  set.add("mpp", &mpp, "The slide's microns per pixel; 0 reads them from the slide").range(0, 20);
  set.add("screen_width", &screen_width, "The viewer's width in screen pixels, for a log that does not give its zoom")
      .range(0, 100'000);
  set.add("output_dir", &output_dir, "Folder for the actions and their page; several slides each get a subfolder");
  set.add("json", &json, "Print every slide's actions as JSON in place of the counts");
  rules.declare(set);

  set.begin_group("Drafts");
  add_endpoint_options(set, &endpoint, &llm);
  set.add("max_drafts", &max_drafts, "The most regions of a slide to draft, from those that were looked at longest");
  set.add("parallel", &parallel, "The most requests under way at once").range(1, 64);
  add_request_options(set, &max_tokens, &timeout, &retries);
}

Json ViewingResult::to_json() const {
  Json json = {{"version", 1}, {"slides", Json::array()}, {"failures", failures}};
  for (const ViewingOutcome& one : slides) {
    Json actions = Json::array();
    for (const regions::Action& action : one.record.actions)
      actions.push_back(action_to_json(action, one.record.drafted_by));
    json["slides"].push_back({{"slide", one.name},
                              {"folder", one.folder.string()},
                              {"viewings", one.viewings},
                              {"actions", std::move(actions)}});
  }
  return json;
}

ViewingResult read_viewings(const ViewingSettings& settings) {
  const viewing::GivenFacts given = check_viewing_request(settings);
  auto [recordings, failures] = viewing::read_logs({settings.log.begin(), settings.log.end()});
  const std::vector<viewing::ViewedSlide> slides = viewing::gather_by_slide(std::move(recordings), given, failures);
  if (slides.empty()) refuse_all_logs(failures);
  const FolderLock lock(settings.output_dir);
  std::optional<OutputFolder> index;
  if (needs_subfolders(settings.output_dir, slides.size()))
    index.emplace(settings.output_dir, OutputFolder::Claim{"viewing", literal_pattern(viewings_index)});
  std::optional<net::Chat> model;
  if (!settings.endpoint.empty()) {
    model.emplace(net::ChatSettings{.endpoint = settings.endpoint,
                                    .model = settings.llm,
                                    .key = environment("PATHVG_API_KEY"),
                                    .cache = settings.output_dir / "drafts.cache",
                                    .timeout_seconds = settings.timeout,
                                    .retries = settings.retries,
                                    .max_tokens = settings.max_tokens,
                                    .parallel = settings.parallel});
  }
  ViewingResult result{.failures = std::move(failures)};
  const auto write_slide = [&](const viewing::ViewedSlide& viewed) {
    const fs::path folder = index ? settings.output_dir / viewed.name : settings.output_dir;
    // The name of an absent slide comes from the log, and is used only where a subfolder needs it.
    const bool is_named = index || !viewed.slide.path.empty();
    return ViewingOutcome{is_named ? viewed.name : "slide", folder, viewed.viewings.size(),
                          write_viewed_slide(viewed, settings, model ? &*model : nullptr, folder)};
  };
  for (auto& [outcome, failure] : slide::for_each_slide(slides, write_slide))
    failure.empty() ? result.slides.push_back(std::move(outcome)) : result.failures.push_back(failure);
  if (result.slides.empty()) refuse_all_logs(result.failures);
  if (index) write_viewings_index(*index, settings.output_dir, result);
  log_info("the path and the dwell map are in {}",
           (settings.output_dir / (index ? viewings_index : "report.html")).string());
  return result;
}

Json run_viewing(const Call& call) {
  const auto settings = settings_from<ViewingSettings>(call.flags);
  const ViewingResult result = read_viewings(settings);
  Cells rows{{"folder", "viewings", "inspects", "peeks"}};
  for (const ViewingOutcome& one : result.slides) {
    const auto count = [&](Origin kind) {
      return std::to_string(std::ranges::count(one.record.actions, kind, &regions::Action::origin));
    };
    rows.push_back({one.folder, std::to_string(one.viewings), count(Origin::inspect), count(Origin::peek)});
  }
  call.print("{}", settings.json ? json_line(result.to_json()) : text_table(rows));
  call.refuse_errors(result.failures, "logs or slides could not be used");
  return result.to_json();
}

}  // namespace

Command viewing_command() {
  return {"viewing",
          "Turn a slide viewer's log into the regions that were examined",
          "--log view.tsv --slide case.svs --output_dir viewed",
          "log slide output_dir objective mpp screen_width endpoint llm json",
          declared<ViewingSettings>(),
          run_viewing};
}

}  // namespace pathvg::commands
