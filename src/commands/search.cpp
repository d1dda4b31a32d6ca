#include "commands/search.h"

#include "apps/search/cohort_folder.h"
#include "apps/search/search_model.h"
#include "apps/search/search_report.h"
#include "apps/search/slide_job.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "commands/settings.h"
#include "ml/device/runtime_scope.h"
#include "ml/dist/in_turn.h"
#include "ml/dist/rank_runtime.h"

namespace pathvg::commands {
namespace {

constexpr int best_tiles_by_default = 20;

void check_request(const SearchSettings& settings, const std::vector<fs::path>& sources) {
  require(!settings.checkpoint.empty() || !settings.encoder.empty(), "checkpoint or --encoder");
  if (!settings.checkpoint.empty() && !settings.encoder.empty()) refuse("give only one of --checkpoint and --encoder");
  if (!settings.encoder.empty() && settings.search.coarse_to_fine)
    refuse("--coarse_to_fine follows boxes, and --encoder gives none; leave it out");
  require(!settings.slide.empty(), "slide");
  require(!settings.text.empty(), "text");
  if (!settings.output_dir.empty() && starts_like(settings.output_dir / "config.json", "\"record\""))
    refuse("{}: holds a training run and its report; name another --output_dir", settings.output_dir.string());
  settings.search.scale.check();
  if (settings.features.empty()) warn_of_unused(settings, "features_gb", "without --features");
  if (settings.search.min_score < 0 && settings.search.min_score != -1) refuse("min_score must be from 0 to 1, or -1");
  std::ranges::for_each(sources, require_readable);
  if (settings.search.tissue.region.empty() || fs::is_directory(settings.search.tissue.region)) return;
  open_input(settings.search.tissue.region);
  if (!settings.output_dir.empty())
    refuse_same_file(settings.search.tissue.region, settings.output_dir / "regions.geojson");
}

/// No threshold is known for a cosine, so without one from the user, the best few tiles are the answer.
search::SearchOptions options_with_limit(const SearchSettings& settings) {
  search::SearchOptions options = settings.search;
  if (!settings.encoder.empty() && options.min_score < 0 && options.top_k == 0) options.top_k = best_tiles_by_default;
  return options;
}

/// The ranks take the slides in turn. `folders` has each slide's output folder.
std::vector<search::SlideOutcome> search_in_turn(const search::SlideJob& job,
                                                 const std::vector<slide::ListedSlide>& slides,
                                                 const std::vector<fs::path>& folders, const dist::Group& group) {
  const auto search_one = [&](size_t index) { return job.run(slides[index], folders[index]).to_json(); };
  std::vector<search::SlideOutcome> outcomes;
  for (size_t index = 0; const Json& outcome : dist::work_in_turn(group, slides.size(), search_one)) {
    outcomes.push_back(search::SlideOutcome::from_json(outcome));
    outcomes.back().slide = slides[index].path;
    outcomes.back().folder = folders[index++];
  }
  return outcomes;
}

}  // namespace

void SearchSettings::declare(OptionSet& set) {
  set.begin_group("Search");
  add_checkpoint_option(set, &checkpoint, "A dense model: its checkpoint, or its run's folder");
  set.add("encoder", &encoder,
          "In place of --checkpoint: a CLIP-shaped model such as vinid/plip, by its Hugging Face id or its folder. It "
          "needs no training, and ranks whole tiles");
  add_slide_option(set, &slide);
  set.add("text", &text, "What to find; may be repeated");
  set.add("output_dir", &output_dir, "Folder for the results; with several slides, each gets a subfolder");
  set.add("data_root", &data_root, "Look for the slide in this folder if it is not at the path given");
  set.add("config", &config, "A training config, from which to take data_root");
  set.add("features", &features,
          "A folder that keeps each tile's image features, so that the next search of a slide is quicker");
  set.add("features_gb", &features_gb, "Size limit of the features folder in GB; the slides used longest ago make room")
      .range(0, 1e6);
  set.add("batch_size", &batch_size,
          "Tiles that the model takes at once; 0 is 32 on a GPU and 4 on a CPU, or 8 on each thread with --encoder")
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
  std::optional<search::CohortFolder> cohort;
  if (writes_cohort && group.is_main()) cohort.emplace(settings.output_dir, sources);
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const search::SearchModel model = search::load_search_model(
      {settings.checkpoint, settings.encoder, settings.imsize, settings.batch_size}, runtime, group);

  const search::Question question = model.question(settings.text, settings.search);
  for (const std::string& caution : question.cautions) log_warning("{}", caution);
  const search::SlideJob job({.search = options_with_limit(settings),
                              .model = model.name,
                              .features = settings.features,
                              .feature_bytes = static_cast<uintmax_t>(settings.features_gb * 1e9),
                              .model_key = model.features_key(question),
                              .write_pictures = search::write_search_pictures},
                             question);

  outcome.texts = question.texts;
  outcome.slides = search_in_turn(job, slides, folders, group);
  if (cohort) cohort->write(outcome.slides, question.texts);
  return outcome;
}

}  // namespace pathvg::commands
