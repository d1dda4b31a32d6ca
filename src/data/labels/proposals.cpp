#include "data/labels/proposals.h"

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/regions/region_folder.h"

namespace pathvg::datasets {
namespace {

bool holds_proposals(const fs::path& folder) {
  return fs::exists(folder / regions::actions_file) || regions::RegionFolder{folder}.holds_search();
}

ProposalFolder read_hits(const fs::path& folder, bool with_objects) {
  const regions::SearchRecord record =
      (with_objects ? regions::SearchRecord::read : regions::SearchRecord::read_head)(folder / regions::record_name);
  ProposalFolder hits{.folder = folder,
                      .slide = record.slide,
                      .size = record.size,
                      .bounds = record.bounds,
                      .mpp = record.mpp,
                      .slide_digest = record.slide_digest};
  for (Region hit : record.regions) {
    hit.box = intersection(hit.box, record.bounds);
    if (hit.box.area() > 0) hits.proposals.push_back(std::move(hit));
  }
  return hits;
}

ProposalFolder read_actions(const fs::path& folder) {
  const regions::ViewingRecord record = regions::ViewingRecord::read(folder / regions::actions_file);
  ProposalFolder actions{.folder = folder,
                         .slide = record.slide.path,
                         .size = record.slide.size,
                         .bounds = record.slide.bounds,
                         .mpp = record.slide.mpp,
                         .is_viewing = true,
                         .impression = record.impression,
                         .drafted_by = record.drafted_by,
                         .slide_digest = record.slide.digest};
  for (const regions::Action& action : record.actions) {
    actions.proposals.push_back(action);
    actions.actions.emplace(action.id, action);
    if (const size_t around = action.inside.value_or(record.actions.size()); around < record.actions.size())
      actions.first_peeks.emplace(record.actions[around].id, action.box);
  }
  return actions;
}

/// Empty if the slide is not found.
fs::path find_slide_of(const ProposalFolder& one, bool is_alone, const std::vector<slide::ListedSlide>& slides) {
  std::error_code absent;
  if (slides.empty())
    return fs::is_regular_file(one.slide, absent) ? fs::weakly_canonical(one.slide.parent_path()) / one.slide.filename()
                                                  : fs::path();
  if (is_alone && slides.size() == 1) return slides[0].path;
  using Test = std::function<bool(const slide::ListedSlide&)>;
  const std::array<Test, 3> tests{[&](const auto& listed) { return fs::equivalent(listed.path, one.slide, absent); },
                                  [&](const auto& listed) { return !is_alone && listed.name == one.folder.filename(); },
                                  [&](const auto& listed) { return listed.path.filename() == one.slide.filename(); }};
  for (const Test& test : tests) {
    if (std::ranges::count_if(slides, test) == 1) return std::ranges::find_if(slides, test)->path;
  }
  return {};
}

}  // namespace

regions::Action ProposalFolder::action_of(const Region& proposal) const {
  return actions.contains(proposal.id) ? actions.at(proposal.id) : regions::Action{{}, "", 0, 0, 0, /*viewing=*/0};
}

Box ProposalFolder::high_power_view_of(const Region& proposal) const {
  return first_peeks.contains(proposal.id) ? first_peeks.at(proposal.id) : proposal.box;
}

void ProposalFolder::check(const slide::Slide& opened) const {
  if (opened.size() != size || slide::box_of(opened.bounds()) != bounds)
    refuse("{}: its regions lie on a slide of {}x{} pixels, which {} is not; name the right one with --slide",
           folder.string(), size.width, size.height, opened.path().string());
  if (!slide_digest.empty() && slide_digest != sampled_digest(opened.path()))
    refuse("{}: its regions lie on another slide than {}; name the right one with --slide", folder.string(),
           opened.path().string());
}

std::vector<fs::path> list_proposal_folders(const fs::path& folder) {
  if (holds_proposals(folder)) return {folder};
  std::vector<fs::path> folders;
  for (std::error_code no_folder; const auto& entry : fs::directory_iterator(folder, no_folder)) {
    if (!entry.path().filename().string().starts_with('.') && holds_proposals(entry)) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  return folders;
}

std::vector<ProposalFolder> read_proposal_folders(const fs::path& folder, const std::vector<slide::ListedSlide>& slides,
                                                  bool with_objects) {
  const std::vector<fs::path> folders = list_proposal_folders(folder);
  if (folders.empty()) refuse("{}: is not a folder that pathvg viewing or pathvg search has written", folder.string());
  std::vector<ProposalFolder> found;
  std::vector<std::string> lost;
  for (const fs::path& path : folders) {
    ProposalFolder one = fs::exists(path / regions::actions_file) ? read_actions(path) : read_hits(path, with_objects);
    if (const fs::path slide = find_slide_of(one, folders.size() == 1, slides); !slide.empty()) {
      one.slide = slide;
      found.push_back(std::move(one));
    } else {
      lost.push_back(one.slide.empty() ? path.string() : fmt::format("{}, of {}", path.string(), one.slide.string()));
    }
  }
  const char* cause = slides.empty() ? "not found; give the slides with --slide" : "not among --slide";
  if (found.empty()) refuse("the slides of these regions are {}:{}", cause, list_some(lost));
  if (!lost.empty()) log_warning("these regions are left out, since their slides are {}:{}", cause, list_some(lost));
  return found;
}

}  // namespace pathvg::datasets
