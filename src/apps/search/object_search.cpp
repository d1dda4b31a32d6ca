#include "apps/search/object_search.h"

#include "apps/search/question.h"
#include "apps/search/result_folder.h"
#include "base/core/digest.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/geometry/box_json.h"
#include "base/geometry/polygons.h"
#include "grounding/outlining/network.h"
#include "ml/nn/checkpoint_file.h"
#include "pathvg/core/version.h"

namespace pathvg::search {
namespace {

template <class Options>
Json settings_json(Options options) {
  return OptionSet(options).values();
}

/// Drops what lies on glass or ink, or outside the outlines, and cuts tissue at them.
void keep_searched(std::vector<objects::Object>& found, const ObjectSlide& slide) {
  const UnitedAreas outlines(slide.outlines);
  std::vector<objects::Object> parts;
  std::erase_if(found, [&](const objects::Object& object) {
    const Box& box = object.box;
    if (!slide.tissue.has_tissue(
            {cv::Point(cvFloor(box.x1), cvFloor(box.y1)), cv::Point(cvCeil(box.x2), cvCeil(box.y2))}))
      return true;
    if (slide.outlines.empty()) return false;
    if (object.kind != Kind::tissue) return !outlines.contains(object.centre);
    objects::Object part = object;
    for (const Shape& shape : outlines.parts_of(object.shape())) {
      part.set_shape(shape, slide.scale.mpp);
      parts.push_back(part);
    }
    return true;
  });
  std::ranges::move(parts, std::back_inserter(found));
}

void refuse_shared_names(const objects::ObjectClass& one, std::span<const objects::ObjectClass> earlier) {
  for (const objects::ObjectClass& other : earlier) {
    for (const std::string& name : {one.text, one.all_text}) {
      const std::string key = text::text_key(name);
      if (other.model != one.model && !name.empty() &&
          (key == text::text_key(other.text) || key == text::text_key(other.all_text)))
        refuse(R"(two of the checkpoints know "{}", so it would be counted twice; search with one at a time)", name);
    }
  }
}

void note_tiles(const outlining::Found& found, double seconds, Json& record) {
  Json& tiles = record["tiles"];
  tiles["sides"].push_back(found.tile_side);
  tiles["read"] = tiles["read"].get<size_t>() + found.read;
  tiles["resumed"] = tiles["resumed"].get<size_t>() + found.resumed;
  tiles["seconds"] = tiles["seconds"].get<double>() + seconds;
  for (const auto& [window, reason] : found.unreadable) {
    record["unreadable_tiles"].push_back({{"box", box_to_json(slide::box_of(window))}, {"reason", reason}});
    record.update({{"complete", false}, {"why_no_count", "some tiles could not be read"}});
  }
}

}  // namespace

ObjectSearch::ObjectSearch(std::span<const fs::path> checkpoints, std::span<const std::string> texts,
                           SearchOptions options, const device::Runtime& runtime)
    : texts_(distinct_texts(texts)), options_(std::move(options)) {
  for (const fs::path& checkpoint : checkpoints) {
    const fs::path file = nn::checkpoint_file(checkpoint);
    const auto network = outlining::load_object_model(file, runtime.dtype);
    network->to(runtime.device);
    objects::Limits limits = network->spec.limits;
    if (options_.min_score >= 0) limits.least_score = options_.min_score;
    models_.push_back(
        {{network, runtime, limits},
         file,
         fmt::format("{} {} {}", file_sha256(file), device::precision_name(runtime), limits.least_score)});
    for (objects::ObjectClass one : network->spec.taught_classes()) {
      if (limits.least_score != network->spec.limits.least_score) one.validation.reset();
      one.model = static_cast<int>(models_.size()) - 1;
      refuse_shared_names(one, classes_);
      classes_.push_back(one);
      if (texts.empty()) texts_.push_back(one.text);
    }
  }
}

SlideOutcome ObjectSearch::run(const slide::ListedSlide& listed, const fs::path& folder,
                               const ObjectVisitor& visit) const {
  SearchOptions options = options_;
  if (listed.mpp > 0) options.scale.mpp = listed.mpp;
  return search_into(listed, folder, options_.tissue.region, [&](ResultFolder* results, SlideOutcome& outcome) {
    options.tissue = options.tissue.for_slide(listed);
    search(options, results, outcome, visit);
  });
}

void ObjectSearch::add_findings(size_t model, const slide::Slide& slide, const std::string& key, ResultFolder* results,
                                ObjectResult& result) const {
  const outlining::ObjectFinder& finder = models_[model].finder;
  if (finder.spec().image_mpp == 0)
    result.record["why_no_count"] =
        "the scale of the training images is unknown; import them with --mpp, and train again";
  const fs::path staged = results != nullptr ? objects::findings_file(results->staging(), model) : "";
  for (size_t earlier = 0; results != nullptr && fs::exists(objects::findings_file(results->path(), earlier));
       ++earlier) {
    const fs::path file = objects::findings_file(results->path(), earlier);
    const Json notes = objects::read_notes(file);
    if (notes.value("key", Json()) != key) continue;
    log_info("{}: already has the objects of {}", results->path().string(), models_[model].name);
    result.record["tiles"]["stored"] = result.record["tiles"]["stored"].get<size_t>() + notes.value("tiles", size_t{0});
    fs::copy_file(file, staged);
    return result.findings.append(objects::read_findings(file));
  }
  const slide::SlideScale& scale = result.slide.scale;
  const double mpp = finder.spec().image_mpp > 0 ? scale.required(slide) : scale.mpp;
  std::optional<objects::TileJournal> journal;
  if (results != nullptr) journal.emplace(results->object_journal(model), key);
  const Stopwatch watch;
  outlining::Found found =
      finder.find(slide, {mpp, scale.mpp > 0, std::bind_front(&slide::TissueMap::has_tissue, &result.slide.tissue),
                          journal ? &*journal : nullptr, slide.path().filename()});
  if (found.read + found.resumed == 0 && !found.unreadable.empty()) refuse("{}", found.unreadable[0].second);
  note_tiles(found, watch.seconds(), result.record);
  keep_searched(found.objects, result.slide);
  objects::Findings findings{{}, std::move(found.objects)};
  std::ranges::copy_if(classes_, std::back_inserter(findings.classes),
                       [&](const auto& one) { return std::cmp_equal(one.model, model); });
  if (results != nullptr)
    objects::write_findings(staged, findings,
                            {{"key", found.unreadable.empty() ? key : ""},
                             {"tiles", found.read + found.resumed},
                             {"checkpoint", fs::absolute(models_[model].name)},
                             {"checkpoint_sha256", models_[model].key.substr(0, 64)},
                             {"namer", finder.spec().namer ? finder.spec().namer->to_json() : Json()}});
  result.findings.append(std::move(findings));
}

void ObjectSearch::search(const SearchOptions& options, ResultFolder* results, SlideOutcome& outcome,
                          const ObjectVisitor& visit) const {
  const slide::Slide slide(outcome.slide);
  if (results != nullptr && !options.tissue.region.empty())
    refuse_same_file(options.tissue.region, results->path() / regions::geojson_name);
  parse_sentences(texts_, classes_, options.tissue.read_region(slide), slide::find_scale(slide, options.scale.mpp));
  const std::string of_slide =
      json_line({slide.fingerprint(), options.scale.mpp, options.tissue.saturation, options.tissue.min_tissue,
                 version(), options.tissue.region.empty() ? "" : file_sha256(options.tissue.region)});
  Json names;
  std::string of_models;
  for (const Model& model : models_) {
    names.push_back(model.name);
    of_models += model.key + ";";
  }
  const std::string key =
      sha256(of_slide + of_models + json_line({texts_, outcome.columns, outcome.name, settings_json(options)}));
  if (results != nullptr && !visit && results->holds_answer(key)) {
    log_info("{}: already has this answer", results->path().string());
    return results->follow_review(slide, outcome);
  }
  ObjectResult result = ObjectResult::begin(slide, options, texts_);
  const auto key_of = [&](size_t model) { return sha256(of_slide + models_[model].key); };
  for (size_t model = 0; model < models_.size(); ++model) add_findings(model, slide, key_of(model), results, result);
  result.record.update({{"key", key},
                        {"columns", Json::object_t(outcome.columns.begin(), outcome.columns.end())},
                        {"run",
                         {{"pathvg", version()},
                          {"checkpoint", names.size() == 1 ? names[0] : names},
                          {"model_key", of_models},
                          {"settings", settings_json(options)}}}});
  if (const Json& lost = result.record["unreadable_tiles"]; !lost.empty())
    outcome.error = fmt::format("{}; {} tiles could not be read, and the result has the objects of the rest",
                                lost[0]["reason"].get<std::string>(), lost.size());
  if (results == nullptr) return std::move(result).publish(slide, "", "", "", outcome, visit);
  results->write(slide, std::move(result), outcome, visit);
  for (size_t model = 0; model < models_.size() && outcome.error.empty(); ++model) {
    const fs::path journal = results->object_journal(model);
    if (objects::read_notes(journal).value("key", Json()) == key_of(model)) fs::remove(journal);
  }
}

}  // namespace pathvg::search
