#include "apps/search/reviewed.h"

#include <nlohmann/json.hpp>

#include <map>

#include "base/core/digest.h"
#include "base/core/log.h"
#include "data/labels/object_decisions.h"
#include "data/objects/object_file.h"
#include "data/regions/region_folder.h"

namespace pathvg::search {
namespace {

struct SortedRegions {
  std::vector<Region> standing;
  std::vector<Region> accepted;
  std::vector<Region> rejected;  ///< As the model gave them.
};

/// A reviewer may type a text of the search in another letter case.
std::string as_searched(const std::string& typed, std::span<const std::string> texts) {
  const auto found = std::ranges::find(texts, text::text_key(typed), text::text_key);
  return found == texts.end() ? typed : *found;
}

SortedRegions sort_by_decision(const fs::path& folder, const slide::Slide& slide, const SearchResult& result) {
  const datasets::Review review(
      {.folder = folder, .slide = slide.path(), .size = slide.size(), .bounds = slide::box_of(slide.bounds())});
  SortedRegions sorted;
  for (const Region& region : result.regions) {
    const datasets::Decision* decision = review.decision_on(region);
    Region now = decision == nullptr ? region : Region(*decision);
    now.score = region.score;
    if (decision != nullptr) now.text = as_searched(now.text, result.texts);
    if (now.verdict == Verdict::rejected || now.text != region.text) sorted.rejected.push_back(region);
    if (now.verdict == Verdict::accepted) sorted.accepted.push_back(now);
    if (now.verdict != Verdict::rejected) sorted.standing.push_back(now);
  }
  return sorted;
}

/// A review of a cohort keeps one namer for all its slides. Of that and the slide's own, the later counts.
fs::path namer_file(const fs::path& folder) {
  const fs::path own = folder / objects::namer_name;
  const fs::path above = fs::absolute(own).lexically_normal().parent_path().parent_path();
  const fs::path shared = above / objects::namer_name;
  if (!fs::exists(shared) || !fs::exists(above / regions::cohort_summary_name))
    return fs::exists(own) ? own : fs::path();
  return fs::exists(own) && read_json(own).value("time", "") > read_json(shared).value("time", "") ? own : shared;
}

objects::Corrections apply_clicks(const fs::path& folder, const slide::Slide& slide, objects::Findings& findings,
                                  double mpp) {
  const int model = objects::clicked_model(findings.classes);
  if (model < 0) return {};
  objects::Corrections corrections(objects::ClickJournal(folder, sampled_digest(slide.path())).clicks(), findings, mpp);
  if (corrections.unused > 0)
    log_warning("{}: {} clicks are on objects that this search has not found; they are kept, but change nothing",
                folder.string(), corrections.unused);
  if (const fs::path file = namer_file(folder); !file.empty()) {
    const Json checkpoint = objects::read_notes(objects::findings_file(folder, model))["checkpoint_sha256"];
    if (const std::optional<objects::Namer> namer = objects::read_namer(file, checkpoint))
      namer->rename(findings, model);
  }
  corrections.apply(findings, mpp);
  return corrections;
}

void apply_decisions(const std::map<size_t, datasets::ObjectDecision>& decided, objects::Findings& findings,
                     double mpp) {
  for (const auto& [number, one] : decided) {
    objects::Object& object = findings.objects[number];
    const datasets::Decision& decision = one.decision;
    object.verdict = decision.verdict;
    if (!decision.is_accepted()) continue;
    if (one.changes_text) object.class_number = findings.number_of(decision.text, object.kind);
    // The page rounds a box to whole pixels, and that is no change of the outline.
    const Box& box = decision.box;
    const Box& own = object.box;
    if (std::max({std::abs(box.x1 - own.x1), std::abs(box.y1 - own.y1), std::abs(box.x2 - own.x2),
                  std::abs(box.y2 - own.y2)}) > 1)
      object.set_shape(object.kind == Kind::point ? Shape::point(centre_of(box)) : Shape{box, {}, object.kind}, mpp);
  }
}

/// A sentence that was asked for keeps its row, even if the clicks have replaced a class in it.
void note_lost_texts(const objects::Findings& findings, const Listing& own, std::span<const std::string> texts,
                     Listing& listing) {
  if (std::ranges::equal(own.sentences, findings.classes, {}, &objects::Sentence::text, &objects::ObjectClass::text))
    return;
  for (const Tally& tally : own.tallies) {
    if (std::ranges::count(texts, tally.text) > 0) continue;
    listing.tallies.push_back(
        {.text = tally.text,
         .outline = tally.outline,
         .status = "no_match",
         .why_no_count = "the classes of your clicks have replaced one in this text; search into another folder",
         .model_count = tally.model_count,
         .is_of_objects = true});
  }
}

}  // namespace

void apply_review(const fs::path& folder, const slide::Slide& slide, SearchResult& result) {
  if (!fs::exists(folder / regions::review_name)) return;
  SortedRegions sorted = sort_by_decision(folder, slide, result);
  std::vector<Tally> blanks;
  for (const Tally& tally : result.tallies) {
    if (tally.outline.empty())
      blanks.push_back({.text = tally.text, .outline = "", .why_no_count = tally.why_no_count});
  }
  const std::vector<Tally> recounted =
      count_regions(sorted.standing, blanks, result.tissue, result.outlines, {result.scale.mpp, result.hot_spot_mm2});
  for (Tally& tally : result.tallies) {
    const auto number_of = [&](const std::vector<Region>& regions) {
      return count_in_part(regions, tally, result.outlines);
    };
    tally.accepted = number_of(sorted.accepted);
    tally.rejected = number_of(sorted.rejected);
    const auto fresh = std::ranges::find_if(
        recounted, [&](const Tally& one) { return one.text == tally.text && one.outline == tally.outline; });
    if (!tally.model_count || fresh == recounted.end()) continue;
    // The regions beyond --top_k still count, but their places were not kept.
    const size_t unlisted = *tally.model_count - std::min(*tally.model_count, number_of(result.regions));
    tally.count = unlisted + fresh->count.value_or(0);
    if (unlisted > 0 && tally.accepted + tally.rejected == 0) continue;
    tally.status = unlisted > 0 ? "found" : fresh->status;
    tally.tissue_share = unlisted > 0 ? std::nullopt : fresh->tissue_share;
    tally.hot_spot = unlisted > 0 ? std::nullopt : fresh->hot_spot;
  }
  result.regions = std::move(sorted.standing);
}

std::string digest_of_review(const fs::path& folder) {
  std::string digests;
  for (const fs::path& file : {folder / regions::review_name, folder / objects::clicks_name, namer_file(folder)}) {
    if (fs::exists(file)) digests += file_sha256(file);
  }
  return digests;
}

std::optional<ReviewedObjects> review_objects(const fs::path& folder, const slide::Slide& opened,
                                              const objects::Findings& findings, const Listing& own,
                                              const ObjectSlide& slide) {
  if (digest_of_review(folder).empty()) return std::nullopt;
  ReviewedObjects reviewed{findings, {}};
  const objects::Corrections clicks = apply_clicks(folder, opened, reviewed.findings, slide.scale.mpp);
  const datasets::Review review(
      {.folder = folder, .slide = opened.path(), .size = opened.size(), .bounds = slide::box_of(opened.bounds())});
  apply_decisions(datasets::decisions_on_objects(review, findings, clicks), reviewed.findings, slide.scale.mpp);
  std::map<std::string, size_t> rejected;
  for (const Listing::Row& row : own.rows)
    rejected[own.sentences[row.sentence].text] +=
        reviewed.findings.objects[row.object].verdict == Verdict::rejected ? 1 : 0;
  std::erase_if(reviewed.findings.objects,
                [](const objects::Object& object) { return object.verdict == Verdict::rejected; });
  // A text about a class that the reviewer's own have replaced has no answer any more, and the new classes get one.
  std::vector<std::string> texts;
  for (const objects::Sentence& sentence : own.sentences) {
    if (failure_of_item("", [&] {
          objects::parse_sentence(sentence.text, reviewed.findings.classes, slide.outlines);
        }).empty())
      texts.push_back(sentence.text);
  }
  for (const objects::ObjectClass& one : reviewed.findings.classes) {
    const auto key_of = [](const objects::ObjectClass& other) { return text::text_key(other.text); };
    if (std::ranges::count(findings.classes, key_of(one), key_of) == 0) texts.push_back(one.text);
  }
  reviewed.listing = list_objects(reviewed.findings, texts, slide);
  for (Tally& tally : reviewed.listing.tallies) {
    const auto same = std::ranges::find_if(
        own.tallies, [&](const Tally& one) { return one.text == tally.text && one.outline == tally.outline; });
    tally.model_count = same == own.tallies.end() ? std::nullopt : same->model_count;
    if (tally.outline.empty()) tally.rejected = rejected[tally.text];
  }
  note_lost_texts(findings, own, texts, reviewed.listing);
  return reviewed;
}

}  // namespace pathvg::search
