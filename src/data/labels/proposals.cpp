#include "data/labels/proposals.h"

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/regions/search_record.h"
#include "data/regions/viewing_record.h"

namespace pathvg::datasets {
namespace {

bool holds_proposals(const fs::path& folder) {
  return fs::exists(folder / regions::actions_file) || fs::exists(folder / "regions.json");
}

ProposalFolder read_hits(const fs::path& folder) {
  const regions::SearchRecord record = regions::SearchRecord::read(folder / "regions.json");
  ProposalFolder hits{.folder = folder,
                      .slide = record.slide,
                      .size = record.size,
                      .bounds = record.bounds,
                      .mpp = record.mpp,
                      .slide_digest = record.slide_digest};
  for (const auto& [box, score, text] : record.regions) {
    if (const Box inside = intersection(box, record.bounds); inside.area() > 0)
      hits.proposals.push_back({.kind = "hit", .box = inside, .text = text, .score = score});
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
    actions.proposals.push_back({.kind = name_of(action.kind),
                                 .box = action.box,
                                 .text = action.draft.text,
                                 .reason = action.draft.reason,
                                 .magnification = action.magnification,
                                 .seconds = static_cast<double>(action.milliseconds) / 1000,
                                 .viewing = action.viewing,
                                 .is_inside_another = action.inside.has_value()});
  }
  for (const regions::Action& peek : record.actions) {
    const size_t around = peek.inside.value_or(record.actions.size());
    if (around < record.actions.size() && !actions.proposals[around].peek) actions.proposals[around].peek = peek.box;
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

std::vector<ProposalFolder> read_proposal_folders(const fs::path& folder,
                                                  const std::vector<slide::ListedSlide>& slides) {
  const std::vector<fs::path> folders = list_proposal_folders(folder);
  if (folders.empty()) refuse("{}: is not a folder that pathvg viewing or pathvg search has written", folder.string());
  std::vector<ProposalFolder> found;
  std::vector<std::string> lost;
  for (const fs::path& path : folders) {
    ProposalFolder one = fs::exists(path / regions::actions_file) ? read_actions(path) : read_hits(path);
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
