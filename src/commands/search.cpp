#include <ranges>
#include <set>

#include "apps/search/cohort_folder.h"
#include "apps/search/object_search.h"
#include "apps/search/options.h"
#include "apps/search/search_model.h"
#include "apps/search/slide_job.h"
#include "apps/search/slide_outcome.h"
#include "apps/search/tables.h"
#include "commands/settings.h"
#include "data/regions/record_file.h"
#include "grounding/outlining/network.h"
#include "ml/device/options.h"
#include "ml/device/runtime_scope.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"
#include "ml/dist/rank_runtime.h"

namespace pathvg::commands {
namespace {

struct SearchSettings {
  std::vector<std::string> checkpoint;
  std::string encoder;
  std::vector<std::string> slide;
  std::vector<std::string> text;
  fs::path output_dir;  ///< If it is empty, nothing is written.
  fs::path config;
  fs::path data_root = ".";
  fs::path features;
  double features_gb = 20;
  int batch_size = 0;
  int imsize = 0;
  search::SearchOptions search;
  device::RuntimeOptions runtime;
  dist::DistOptions dist;

  void declare(OptionSet& set);
};

constexpr int best_tiles_by_default = 20;

void check_request(const SearchSettings& settings, const std::vector<fs::path>& sources) {
  require(!settings.checkpoint.empty() || !settings.encoder.empty(), "checkpoint or --encoder");
  if (!settings.checkpoint.empty() && !settings.encoder.empty()) refuse("give only one of --checkpoint and --encoder");
  if (!settings.encoder.empty() && settings.search.coarse_to_fine)
    refuse("--coarse_to_fine follows boxes, and --encoder gives none; leave it out");
  require(!settings.slide.empty(), "slide");
  settings.search.scale.check();
  if (settings.features.empty()) warn_of_unused(settings, "features_gb", "without --features");
  if (settings.search.min_score < 0 && settings.search.min_score != -1) refuse("min_score must be from 0 to 1, or -1");
  std::ranges::for_each(sources, require_readable);
  if (settings.search.tissue.region.empty() || fs::is_directory(settings.search.tissue.region)) return;
  open_input(settings.search.tissue.region);
  if (!settings.output_dir.empty())
    refuse_same_file(settings.search.tissue.region, settings.output_dir / regions::geojson_name);
}

/// No threshold is known for a cosine, so without one from the user, the best few tiles are the answer.
search::SearchOptions options_with_limit(const SearchSettings& settings) {
  search::SearchOptions options = settings.search;
  if (!settings.encoder.empty() && options.min_score < 0 && options.top_k == 0) options.top_k = best_tiles_by_default;
  return options;
}

using SlideSearch = std::function<search::SlideOutcome(const slide::ListedSlide&, const fs::path& folder)>;

/// A cohort's slides each get a subfolder. Only the main rank's outcomes are whole.
std::vector<search::SlideOutcome> search_in_turn(const SlideSearch& search_slide,
                                                 const std::vector<slide::ListedSlide>& slides, const fs::path& folder,
                                                 bool has_subfolders, const dist::Group& group) {
  const auto folder_of = [&](const slide::ListedSlide& slide) { return has_subfolders ? folder / slide.name : folder; };
  const auto search_one = [&](const slide::ListedSlide& slide) { return search_slide(slide, folder_of(slide)); };
  std::vector<search::SlideOutcome> outcomes;
  for (auto& [outcome, failure] : slide::for_each_slide(slides, search_one, dist::turns_of(group))) {
    // The slide failed, or another rank searched it.
    if (const slide::ListedSlide& slide = slides[outcomes.size()]; outcome.status.empty()) {
      outcome = {{slide.path, slide.name, "failed", failure + outcome.error, slide.columns}, folder_of(slide)};
      if (failure.empty() && group.is_main())
        outcome.take_answer(regions::read_record(outcome.folder / regions::record_name));
    }
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

void SearchSettings::declare(OptionSet& set) {
  set.begin_group("Search");
  set.add("checkpoint", &checkpoint,
          "An objects model or a dense one: its checkpoint, or its run's folder. Objects models may be repeated");
  set.add("encoder", &encoder,
          "In place of --checkpoint: a CLIP-shaped model such as vinid/plip, by its Hugging Face id or its folder. It "
          "needs no training, and ranks whole tiles");
  set.add("slide", &slide, slide::slides_help);
  set.add("text", &text,
          "What to find; may be repeated. An objects model takes sentences, such as \"Lymphocyte within 50 um of "
          "Tumor\", and by default finds all its classes");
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

std::string describe_count(const search::Tally& tally) {
  if (!tally.count) return "no count, since " + tally.why_no_count;
  if (tally.is_tissue)
    return fmt::format("{:.1f}% of the tissue{}", 100 * tally.tissue_share.value_or(0),
                       tally.area_mm2 ? fmt::format(", {:.4g} mm2", *tally.area_mm2) : "");
  std::string words = fmt::format("count {}", *tally.count);
  if (const std::optional<double> share = tally.object_share()) words += fmt::format(", {:.1f}% of all", 100 * *share);
  if (const std::optional<double> density = tally.per_mm2()) words += fmt::format(", {:.4g} per mm2", *density);
  if (tally.model_count && tally.accepted + tally.rejected > 0)
    words += fmt::format(", after review of the model's {}", *tally.model_count);
  if (tally.validation)
    words += fmt::format("; in validation, precision {:.0f}% and recall {:.0f}%", 100 * tally.validation->precision,
                         100 * tally.validation->recall);
  return words;
}

void print_one_slide(const Call& call, const search::SlideOutcome& outcome) {
  if (outcome.status != "failed")
    call.print("{}: {} regions; see {}\n", outcome.status, outcome.region_count,
               (outcome.folder / "report.html").string());
  for (const search::Tally& tally : outcome.tallies) {
    if (tally.outline.empty()) call.print("{}: {}\n", tally.text, describe_count(tally));
  }
  if (!outcome.regions.empty()) call.print("{:>8}{:>8}{:>8}{:>8}{:>8}  text\n", "x1", "y1", "x2", "y2", "score");
  for (const Region& region : outcome.regions | std::views::take(10))
    call.print("{:8.0f}{:8.0f}{:8.0f}{:8.0f}{:8.3f}  {}\n", region.box.x1, region.box.y1, region.box.x2, region.box.y2,
               region.score, region.text);
  if (!outcome.error.empty()) refuse("{}", outcome.error);
}

void print_slides(const Call& call, const std::vector<search::SlideOutcome>& outcomes) {
  std::vector<std::string> errors;
  for (const search::SlideOutcome& outcome : outcomes) {
    if (!outcome.error.empty()) errors.push_back(outcome.error);
    call.print("{:<10}{:7} regions  {}{}\n", outcome.status, outcome.region_count, outcome.folder.filename().string(),
               !outcome.error.empty() && outcome.status != "failed" ? " (incomplete)" : "");
  }
  std::set<std::string> reasons{""};
  for (const search::SlideOutcome& outcome : outcomes) {
    for (const search::Tally& tally : outcome.tallies) {
      if (reasons.insert(tally.why_no_count).second) call.print("{}: {}\n", tally.text, describe_count(tally));
    }
  }
  call.refuse_errors(errors, fmt::format("of {} slides failed, wholly or in part", outcomes.size()));
}

Json tables_of(const std::vector<search::SlideOutcome>& outcomes, std::span<const std::string> texts) {
  Json slides = Json::array();
  for (const search::SlideOutcome& slide : outcomes)
    slides.push_back({{"slide", slide.name},
                      {"file", slide.slide},
                      {"folder", slide.folder},
                      {"status", slide.status},
                      {"cautions", slide.cautions},
                      {"error", slide.error}});
  return {{"regions", search::regions_table(outcomes).to_json()},
          {"summary", search::summary_table(outcomes, texts).to_json()},
          {"slides", slides}};
}

struct Searcher {
  SlideSearch search_slide;
  std::vector<std::string> texts;
  std::shared_ptr<Json> object_table = {};  ///< For Python: it gains the rows of each slide that is searched.
};

bool is_object_search(const SearchSettings& settings) {
  return std::ranges::any_of(settings.checkpoint, outlining::is_object_model);
}

Searcher box_searcher(const SearchSettings& settings, const device::Runtime& runtime, const dist::Group& group) {
  // Models of boxes do not combine, so the last one counts, as with any flag that is given twice.
  const fs::path checkpoint = settings.checkpoint.empty() ? "" : settings.checkpoint.back();
  if (!checkpoint.empty()) require_readable(checkpoint);
  require(!settings.text.empty(), "text");
  const search::SearchModel model =
      search::load_search_model({checkpoint, settings.encoder, settings.imsize, settings.batch_size}, runtime, group);
  const auto question = std::make_shared<search::Question>(model.question(settings.text, settings.search));
  for (const std::string& caution : question->cautions) log_warning("{}", caution);
  const search::SlideJob job({.search = options_with_limit(settings),
                              .model = model.name,
                              .features = settings.features,
                              .feature_bytes = static_cast<uintmax_t>(settings.features_gb * 1e9),
                              .model_key = model.features_key(*question)},
                             *question);
  return {[job, question](const slide::ListedSlide& slide, const fs::path& folder) { return job.run(slide, folder); },
          question->texts};
}

Searcher object_searcher(const SearchSettings& settings, const std::vector<slide::ListedSlide>& slides,
                         const device::Runtime& runtime, bool keeps_rows) {
  warn_of_unused(settings, "features batch_size imsize overlap coarse_to_fine field_of_view magnification tile_size",
                 "on an objects model");
  const auto job = std::make_shared<search::ObjectSearch>(
      std::vector<fs::path>(settings.checkpoint.begin(), settings.checkpoint.end()), settings.text, settings.search,
      runtime);
  // Only the names of a slide's outlines could make sense of a sentence that the classes do not.
  if (settings.search.tissue.region.empty() &&
      std::ranges::count(slides, fs::path(), &slide::ListedSlide::region) == std::ssize(slides)) {
    for (const std::string& text : job->texts()) objects::parse_sentence(text, job->classes());
  }
  const auto table = keeps_rows ? std::make_shared<Json>(Table(search::ListedObjects::columns()).to_json()) : nullptr;
  const auto keep_rows = [table](const search::ListedObjects& listed) {
    for (size_t row = 0; row < listed.listing.rows.size(); ++row) (*table)["rows"].push_back(listed.cells(row));
  };
  const search::ObjectVisitor visit = keeps_rows ? keep_rows : search::ObjectVisitor();
  return {
      [job, visit](const slide::ListedSlide& slide, const fs::path& folder) { return job->run(slide, folder, visit); },
      job->texts(), table};
}

Json search_slides(const Call& call, const SearchSettings& settings, const dist::Group& group) {
  std::vector<fs::path> sources;
  for (const std::string& source : settings.slide) sources.push_back(as_given_or_under(source, settings.data_root));
  check_request(settings, sources);
  const std::vector<slide::ListedSlide> slides = slide::list_slides(sources);
  const bool writes_cohort = (sources.size() > 1 || slide::is_cohort(sources[0])) && !settings.output_dir.empty();
  std::optional<search::CohortFolder> cohort;
  if (writes_cohort && group.is_main()) cohort.emplace(settings.output_dir, sources);
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const Searcher searcher = is_object_search(settings) ? object_searcher(settings, slides, runtime, !call.is_program)
                                                       : box_searcher(settings, runtime, group);
  const auto outcomes = search_in_turn(searcher.search_slide, slides, settings.output_dir, writes_cohort, group);
  if (cohort) cohort->write(outcomes, searcher.texts);
  if (!call.is_program) {
    Json tables = tables_of(outcomes, searcher.texts);
    if (searcher.object_table) tables["regions"] = std::move(*searcher.object_table);
    return tables;
  }
  if (cohort) log_info("the counts are in {}", (settings.output_dir / "cohort.html").string());
  if (group.is_main()) cohort ? print_slides(call, outcomes) : print_one_slide(call, outcomes[0]);
  return {};
}

Json run_search(const Call& call) {
  const auto settings = with_data_root_of_config<SearchSettings>(call.flags);
  require(!call.is_program || !settings.output_dir.empty(), "output_dir");
  return call.on_ranks(settings.dist, [&](const dist::Group& group) { return search_slides(call, settings, group); });
}

}  // namespace

Command search_command() {
  return {"search",
          "Find, rank and count what a text describes in whole slides",
          "--checkpoint runs/first --slide case.svs --text \"Tumor cell\" --output_dir found",
          "checkpoint encoder slide text output_dir mpp region min_score features device nproc_per_node",
          declared<SearchSettings>(),
          run_search};
}

}  // namespace pathvg::commands
