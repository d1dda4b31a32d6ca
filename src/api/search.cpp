#include "pathvg/api/search.h"

#include <mutex>

#include "pathvg/api/settings.h"
#include "pathvg/compat/released_file.h"
#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/device/runtime_scope.h"
#include "pathvg/dist/rank_runtime.h"
#include "pathvg/render/cohort_report.h"
#include "pathvg/render/search_report.h"
#include "pathvg/search/slide_job.h"
#include "pathvg/search/tables.h"

namespace pathvg::api {
namespace {

constexpr int summary_format_version = 1;
constexpr int tiles_at_once_on_cpu = 4;
/// A rank may wait only so long for the others, so they meet after this many slides each.
constexpr size_t slides_between_barriers = 8;

void check_request(const SearchSettings& settings, const std::vector<fs::path>& sources) {
  require(!settings.checkpoint.empty(), "checkpoint");
  require(!settings.slide.empty(), "slide");
  require(!settings.text.empty(), "text");
  if (!settings.output_dir.empty() && starts_like(settings.output_dir / "config.json", "\"record\""))
    refuse("{}: holds a training run and its report; name another --output_dir", settings.output_dir.string());
  settings.search.scale.check();
  if (settings.features.empty()) warn_of_unused(settings, "features_gb", "without --features");
  if (settings.search.min_score < 0 && settings.search.min_score != -1) refuse("min_score must be from 0 to 1, or -1");
  for (const fs::path& source : sources) {
    if (!fs::is_directory(source)) open_input(source);
  }
  if (settings.search.region.empty() || fs::is_directory(settings.search.region)) return;
  open_input(settings.search.region);
  if (!settings.output_dir.empty()) refuse_same_file(settings.search.region, settings.output_dir / "regions.geojson");
}

search::Question encode_question(const infer::Inference& inference, const SearchSettings& settings) {
  constexpr double faint_score = 0.05;  // The heat map shows faint boxes too. No fitted threshold is lower.
  const double min_score = settings.search.min_score;
  search::Question question{.inference = inference,
                            .texts = {},
                            .features = {},
                            .least_score = min_score < 0 ? faint_score : std::min(min_score, faint_score),
                            .batch_size = inference.runtime().batch_size(settings.batch_size, tiles_at_once_on_cpu)};
  for (const std::string& text : settings.text) {
    if (std::ranges::count(question.texts, text) > 0) continue;
    const Query query{text};
    question.features.push_back(inference.encode_queries({&query, 1}));
    question.texts.push_back(text);
  }
  return question;
}

/// Keeps the warnings of a rank whose console is quiet, so that the main rank can show them.
class WarningCollector final : public Observer {
 public:
  void on_log(LogLevel level, const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    if (level == LogLevel::warning) warnings.push_back(message);
  }
  int stop_signal() override { return outer_->stop_signal(); }

  std::vector<std::string> warnings;

 private:
  Observer* outer_ = &current_observer();
  std::mutex mutex_;
};

Json search_on_this_rank(const search::SlideJob& job, const slide::ListedSlide& slide, const fs::path& folder,
                         bool is_main) {
  WarningCollector collector;
  const ObserverScope observing(is_main ? current_observer() : collector);
  Json outcome = job.run(slide, folder).to_json();
  outcome["warnings"] = collector.warnings;
  return outcome;
}

/// The ranks take the slides in turn. `folders` has each slide's output folder.
std::vector<search::SlideOutcome> search_in_turn(const search::SlideJob& job,
                                                 const std::vector<slide::ListedSlide>& slides,
                                                 const std::vector<fs::path>& folders, const dist::Group& group) {
  const auto ranks = static_cast<size_t>(group.size());
  std::vector<search::SlideOutcome> outcomes;
  for (size_t first = 0; first < slides.size(); first += slides_between_barriers * ranks) {
    const size_t end = std::min(slides.size(), first + slides_between_barriers * ranks);
    Json own = Json::array();
    for (size_t index = first + group.rank(); index < end; index += ranks)
      own.push_back(search_on_this_rank(job, slides[index], folders[index], group.is_main()));
    std::vector<Json> by_rank;
    for (const std::string& text : group.gather(json_line(own))) by_rank.push_back(parse_json(text));
    for (size_t index = first; index < end; ++index) {
      const Json& outcome = by_rank[index % ranks][(index - first) / ranks];
      for (const Json& warning : outcome["warnings"]) log_warning("{}", warning.get<std::string>());
      outcomes.push_back(search::SlideOutcome::from_json(outcome));
      outcomes.back().slide = slides[index].path;
      outcomes.back().folder = folders[index];
    }
  }
  return outcomes;
}

void write_summary(const fs::path& folder, const std::vector<search::SlideOutcome>& outcomes) {
  Json summary = {{"version", summary_format_version}};
  for (const search::SlideOutcome& outcome : outcomes) {
    Json line = {{"slide", outcome.slide.string()},
                 {"folder", outcome.folder.filename().string()},
                 {"status", outcome.status},
                 {"regions", outcome.regions.size()}};
    if (!outcome.error.empty()) line["error"] = outcome.error;
    summary["slides"].push_back(line);
  }
  write_json(folder / "summary.json", summary);
}

}  // namespace

void SearchSettings::declare(OptionSet& set) {
  set.begin_group("Search");
  add_checkpoint_option(set, &checkpoint, "A dense model: its checkpoint, or its run's folder");
  set.add("slide", &slide,
          "A slide or a large image, a folder with its subfolders, or a CSV manifest; may be repeated");
  set.add("text", &text, "What to find; may be repeated");
  set.add("output_dir", &output_dir, "Folder for the results; with several slides, each gets a subfolder");
  set.add("data_root", &data_root, "Look for the slide in this folder if it is not at the path given");
  set.add("config", &config, "A training config, from which to take data_root");
  set.add("features", &features,
          "A folder that keeps each tile's image features, so that the next search of a slide is quicker");
  set.add("features_gb", &features_gb, "Size limit of the features folder in GB; the slides used longest ago make room")
      .range(0, 1e6);
  set.add("batch_size", &batch_size, "Tiles that the model takes at once; 0 is 4 on a CPU and 32 on a GPU")
      .range(0, 1024);
  set.add("imsize", &imsize, "Scale tiles to this size; 0 is the size used in training").range(0, 4096);
  search.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

SearchSettings resolve_search_settings(const Json& flags) {
  return settings_from<SearchSettings>(
      merge_settings(Json::object(), data_root_of(read_training_config(flags)), flags));
}

SearchOutcome search_slides(const SearchSettings& settings, Observer& observer, const dist::Group& group) {
  const ObserverScope observing(observer);
  std::vector<fs::path> sources;
  for (const std::string& source : settings.slide) sources.push_back(as_given_or_under(source, settings.data_root));
  check_request(settings, sources);
  const std::vector<slide::ListedSlide> slides = slide::list_slides(sources);
  SearchOutcome outcome{.is_folder = sources.size() > 1 || slide::is_cohort(sources[0]), .slides = {}};
  const bool writes_cohort = outcome.is_folder && !settings.output_dir.empty();
  std::vector<fs::path> folders;
  for (const slide::ListedSlide& slide : slides)
    folders.push_back(writes_cohort ? settings.output_dir / slide.name : settings.output_dir);
  std::optional<OutputFolder> cohort;
  if (writes_cohort && group.is_main()) {
    cohort.emplace(
        settings.output_dir,
        OutputFolder::Claim{"search on a cohort", R"(summary\.(json|csv)|regions\.csv|cohort\.html)", sources,
                            starts_like(settings.output_dir / "summary.json", "\"slides\"") ? R"(summary\.json)" : ""});
  }
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const grounding::Checkpoint checkpoint = compat::open_checkpoint(settings.checkpoint);
  search::check_searchable(checkpoint);
  const auto model = checkpoint.load_for_inference({.vocab = {}, .imsize = settings.imsize}, runtime.dtype);
  model->to(runtime.device);
  const infer::Inference inference(*model, runtime);
  const search::Question question = encode_question(inference, settings);
  for (const std::string& caution : search::cautions_about(model->spec(), question.texts, settings.search))
    log_warning("{}", caution);
  const std::string model_key = group.from_main([&] {
    return fmt::format("{} {} {} {}", file_sha256(checkpoint.path()), model->spec().input.imsize,
                       c10::toString(runtime.dtype), runtime.bfloat16);
  });
  const search::SlideJob job({.search = settings.search,
                              .checkpoint = checkpoint.path(),
                              .features = settings.features,
                              .feature_bytes = static_cast<uintmax_t>(settings.features_gb * 1e9),
                              .model_key = model_key,
                              .write_pictures = render::write_search_pictures},
                             question);

  outcome.slides = search_in_turn(job, slides, folders, group);
  if (cohort) {
    write_summary(cohort->staging(), outcome.slides);
    search::write_tables(cohort->staging(), outcome.slides, question.texts);
    render::write_cohort_report(cohort->staging() / "cohort.html", outcome.slides, question.texts);
    cohort->commit("summary.json");
  }
  return outcome;
}

}  // namespace pathvg::api
