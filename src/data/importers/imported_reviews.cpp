#include "data/importers/imported_reviews.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/objects/clicks.h"
#include "data/regions/viewing_record.h"

namespace pathvg::datasets {
namespace {

/// A folder of annotations may hold anything else too, so only it and the subfolders with the slides' names count.
std::vector<ProposalFolder> reviews_among_annotations(const fs::path& folder,
                                                      const std::vector<slide::ListedSlide>& slides) {
  const auto is_for_review = [](const fs::path& one) {
    return fs::exists(one / regions::review_name) || fs::exists(one / regions::actions_file);
  };
  if (is_for_review(folder)) return read_proposal_folders(folder, slides);
  std::vector<ProposalFolder> folders;
  for (const slide::ListedSlide& slide : slides) {
    if (is_for_review(folder / slide.name))
      std::ranges::move(read_proposal_folders(folder / slide.name, {slide}), std::back_inserter(folders));
  }
  return folders;
}

}  // namespace

ImportedReviews open_reviews(const ImportOptions& options) {
  const bool is_attention = !options.viewing.empty();
  const fs::path& named = is_attention ? options.viewing : options.review;
  if (named.empty() && !fs::is_directory(options.annotations)) return {};
  const std::vector<slide::ListedSlide> slides = slide::list_slides({options.slide.begin(), options.slide.end()});
  ImportedReviews opened;
  bool has_viewing = false;
  bool has_clicks = false;
  for (ProposalFolder& one :
       named.empty() ? reviews_among_annotations(options.annotations, slides) : read_proposal_folders(named, slides)) {
    if (is_attention && !one.is_viewing)
      refuse("{}: holds a search, and --viewing takes viewings", one.folder.string());
    has_viewing |= one.is_viewing;
    has_clicks |= fs::exists(one.folder / objects::clicks_name);
    opened.slides.push_back(one.slide);
    if (Review review(std::move(one)); is_attention || review.latest_decision() != nullptr)
      opened.reviews.push_back(std::move(review));
  }
  if (!opened.reviews.empty()) return opened;
  if (has_clicks && !named.empty())
    refuse(
        "{0}: has clicks, which are for pathvg teach --examples {0}; if you have corrected every object, import the "
        "slides with --annotations {0} --reviewed",
        named.string());
  const std::string complaint = fmt::format("{}: has no decision yet; make some with pathvg review{}",
                                            (named.empty() ? options.annotations : named).string(),
                                            has_viewing ? " or, to learn where people look, give it as --viewing" : "");
  if (!named.empty()) refuse("{}", complaint);
  if (has_viewing) log_warning("{}", complaint);
  return opened;
}

}  // namespace pathvg::datasets
