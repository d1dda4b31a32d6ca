#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/dist/launch.h"
#include "pathvg/infer/sharded.h"
#include "pathvg/core/digest.h"
#include "pathvg/grounding/checkpoint.h"
#include "settings.h"
#include "pathvg/search/slide_job.h"

namespace pathvg {
namespace {

constexpr int summary_format_version = 1;
/// A rank may wait only so long for the others, so they meet after this many slides each.
constexpr size_t slides_between_meetings = 8;

Question encode_question(const Inference& inference, const SearchSettings& settings) {
  // Faint boxes are kept too, for the heat map.
  Question question{inference,
                    {},
                    {},
                    std::min(settings.search.min_score, 0.05),
                    inference.runtime().batch_size(settings.batch_size, 4)};
  for (const std::string& text : settings.text) {
    if (std::ranges::count(question.texts, text) > 0) continue;
    const Query query{text};
    question.features.push_back(inference.encode_queries({&query, 1}));
    question.texts.push_back(text);
  }
  return question;
}

void print_best_regions(const fs::path& folder) {
  const Json found = read_json(folder / "regions.json");
  const Json& regions = found["regions"];
  fmt::print("{}: {} regions; see {}\n", found["status"].get<std::string>(), regions.size(),
             (folder / "report.html").string());
  if (!regions.empty()) fmt::print("{:>8}{:>8}{:>8}{:>8}{:>8}  text\n", "x1", "y1", "x2", "y2", "score");
  for (size_t i = 0; i < std::min<size_t>(10, regions.size()); ++i) {
    fmt::print("{:8.0f}{:8.3f}  {}\n", fmt::join(regions[i]["box"].get<std::vector<double>>(), ""),
               regions[i]["score"].get<double>(), regions[i]["text"].get<std::string>());
  }
}

void report_one_slide(const fs::path& folder) {
  const Json outcome = read_slide_outcome(folder);
  if (outcome["status"] != "failed") print_best_regions(folder);
  if (outcome.contains("error")) refuse("{}", outcome["error"].get<std::string>());
}

void report_slides(const fs::path& folder, const std::vector<fs::path>& slides) {
  Json summary = {{"version", summary_format_version}};
  std::vector<std::string> errors;
  for (size_t index = 0; const std::string& name : slide_names(slides)) {
    Json line = {{"slide", slides[index++].string()}, {"folder", name}};
    line.update(read_slide_outcome(folder / name));
    if (line.contains("error")) errors.push_back(line["error"].get<std::string>());
    fmt::print("{:<10}{:7} regions  {}{}\n", line["status"].get<std::string>(), line["regions"].get<size_t>(), name,
               line.contains("error") && line["status"] != "failed" ? " (incomplete)" : "");
    summary["slides"].push_back(line);
  }
  write_json(folder / "summary.json", summary);
  std::fflush(stdout);
  if (!errors.empty())
    refuse("{} of {} slides failed, wholly or in part:{}", errors.size(), slides.size(), list_some(errors));
}

void search_on_rank(const SearchSettings& settings, const std::vector<fs::path>& slides, const Group& group) {
  const Runtime runtime = start_rank(settings.runtime, group);
  const Checkpoint checkpoint(settings.resume);
  within(settings.resume, [&] { check_searchable(checkpoint.model_options(), checkpoint.config()); });
  const auto model = checkpoint.load_for_inference({"", settings.imsize}, runtime.dtype);
  model->to(runtime.device);
  const Inference inference(*model, runtime);
  const Question question = encode_question(inference, settings);
  const SlideJob job(settings, question, group.from_main([&] {
    return fmt::format("{} {} {} {}", file_sha256(settings.resume), model->spec().input.imsize,
                       c10::toString(runtime.dtype), runtime.bfloat16);
  }));
  const bool is_folder = fs::is_directory(settings.slide);
  const fs::path folder = settings.output_dir;
  const std::vector<std::string> names = slide_names(slides);
  for (size_t index = 0; index < slides.size(); ++index) {
    if (index % (slides_between_meetings * group.size()) == 0) group.barrier();
    if (std::cmp_equal(index % group.size(), group.rank()))
      job.run(slides[index], is_folder ? folder / names[index] : folder);
  }
  group.barrier();
  if (!group.is_main()) return;
  is_folder ? report_slides(folder, slides) : report_one_slide(folder);
}

}  // namespace

void SearchSettings::declare(OptionSet& set) {
  set.begin_group("Search");
  set.add("resume", &resume, "The checkpoint of a dense model");
  set.add("slide", &slide, "A slide or a large image, or a folder of them");
  set.add("text", &text, "What to find; may be repeated");
  set.add("output_dir", &output_dir, "Folder for the results, with a subfolder for each of a folder's slides");
  set.add("config", &config, "A training config, in whose data_root a missing slide is looked for");
  set.add("features", &features, "A folder that keeps tiles' features, so that the next question is quick");
  set.add("features_gb", &features_gb, "Its cap; the slides that were used longest ago make room").range(0, 1e6);
  set.add("batch_size", &batch_size, "Tiles at once; 0 is 4 on a CPU and 32 on a GPU").range(0, 1024);
  set.add("imsize", &imsize, "Another canvas size than in training").range(0, 4096);
  search.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

void run_search(const Json& flags) {
  auto settings = settings_from<SearchSettings>(flags);
  require(settings.resume, "resume");
  require(settings.slide, "slide");
  if (settings.text.empty()) require("", "text");
  require(settings.output_dir, "output_dir");
  if (fs::exists(fs::path(settings.output_dir) / "metrics.jsonl"))
    refuse("{}: holds a training run and its report; name another --output_dir", settings.output_dir);
  check_scales(settings.search);
  settings.slide = as_given_or_under(settings.slide, data_root_of(settings.config));
  if (!fs::is_directory(settings.slide)) open_input(settings.slide);
  if (!settings.search.region.empty()) {
    open_input(settings.search.region);
    refuse_same_file(settings.search.region, fs::path(settings.output_dir) / "regions.geojson");
  }
  const std::vector<fs::path> slides = list_slides(settings.slide);
  run_ranks(settings.dist, [&](const Group& group) { search_on_rank(settings, slides, group); });
}

}  // namespace pathvg
