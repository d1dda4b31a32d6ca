#include "apps/viewing/slide_matcher.h"

#include <set>

#include "apps/viewing/formats.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/net/url.h"
#include "data/slide/scale.h"

namespace pathvg::viewing {
namespace {

constexpr int largest_slide_side = 1'000'000;

bool has_logged_size(const SlideFacts& slide, const Recording& recording) {
  const SlideHint& hint = recording.slide;
  const auto fits = [&](double width, double height) {
    const double tolerance = hint.size_is_rough ? 0.1 : 0;
    return std::abs(hint.size.width - width) <= tolerance * width &&
           std::abs(hint.size.height - height) <= tolerance * height;
  };
  return fits(slide.size.width, slide.size.height) || fits(slide.bounds.width(), slide.bounds.height());
}

bool have_one_stem(const fs::path& a, const fs::path& b) {
  return ascii_lower(slide::stem_of(a)) == ascii_lower(slide::stem_of(b));
}

/// Where the file that a log names is at hand, its contents decide. Otherwise only its name is left to go by.
bool is_named_slide(const fs::path& logged, const fs::path& slide) {
  std::error_code absent;
  if (!fs::is_regular_file(logged, absent) || !fs::is_regular_file(slide, absent)) return have_one_stem(logged, slide);
  return fs::file_size(logged) == fs::file_size(slide) && sampled_digest(logged) == sampled_digest(slide);
}

SlideFacts absent_slide(const Recording& recording, Size given) {
  const Size size = given == Size{} ? recording.slide.size : given;
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > largest_slide_side)
    refuse("does not say how large its slide is; give --slide, or --slide_size and --objective");
  return {.size = size, .bounds = {0, 0, 1.0 * size.width, 1.0 * size.height}};
}

}  // namespace

SlideMatcher::SlideMatcher(const GivenFacts& given, const std::vector<Recording>& recordings) : given_(given) {
  std::set<std::string> keys;
  for (const Recording& recording : recordings) keys.insert(recording.slide.key);
  keys.erase("");
  logs_name_one_slide_ = keys.size() <= 1;
  logs_are_named_after_slides_ = given.slides.size() == 1 && std::ranges::any_of(recordings, [&](const Recording& one) {
                                   return one.slide.key.empty() && have_one_stem(one.log, given.slides[0].path);
                                 });
}

bool SlideMatcher::is_of_only_slide(const Recording& recording) const {
  if (given_.slides.size() != 1 || given_.is_cohort) return false;
  if (recording.slide.key.empty()) return !logs_are_named_after_slides_;
  return logs_name_one_slide_;
}

const SlideFacts& SlideMatcher::facts_of(const slide::ListedSlide& listed) {
  if (const auto known = opened_.find(listed.path); known != opened_.end()) return known->second;
  const slide::Slide slide(listed.path);
  return opened_[listed.path] = {.path = listed.path,
                                 .size = slide.size(),
                                 .bounds = slide::box_of(slide.bounds()),
                                 .objective = parse_number(slide.property("openslide.objective-power")).value_or(0),
                                 .mpp = slide::find_scale(slide, listed.mpp > 0 ? listed.mpp : given_.mpp).or_guessed(),
                                 .digest = sampled_digest(listed.path)};
}

const slide::ListedSlide* SlideMatcher::find_given(const Recording& recording) {
  using slide::ListedSlide;
  const SlideHint& hint = recording.slide;
  if (is_of_only_slide(recording)) {
    if (!hint.file.empty() && !is_named_slide(hint.file, given_.slides[0].path))
      refuse("is the log of another slide, {}, than {}; if that slide was only renamed, give it back its name",
             hint.file.string(), given_.slides[0].path.string());
    return given_.slides.data();
  }
  const auto is_same_file = [&](const ListedSlide& listed) {
    const std::string path = fs::absolute(listed.path).lexically_normal();
    std::error_code absent;
    return hint.key == atlas_key_of("file:" + net::escape_url_path(path)) || fs::equivalent(hint.file, path, absent);
  };
  const auto has_name = [&](const ListedSlide& listed) {
    return hint.file.empty() ? have_one_stem(recording.log, listed.path) : is_named_slide(hint.file, listed.path);
  };
  // A recording that names its slide only by a digest still has its exact size, which few slides share.
  const auto has_size = [&](const ListedSlide& listed) {
    bool fits = false;
    if (hint.file.empty() && hint.size != Size{})
      failure_of_item(listed.path, [&] { fits = has_logged_size(facts_of(listed), recording); });
    return fits;
  };
  for (const auto& matches : std::array<std::function<bool(const ListedSlide&)>, 3>{is_same_file, has_name, has_size}) {
    const auto found = std::ranges::find_if(given_.slides, matches);
    if (found == given_.slides.end()) continue;
    if (const auto other = std::find_if(found + 1, given_.slides.end(), matches); other != given_.slides.end())
      refuse("fits both {} and {}; give it with its one slide", found->path.string(), other->path.string());
    return &*found;
  }
  return nullptr;
}

std::optional<ViewedSlide> SlideMatcher::slide_of(const Recording& recording) {
  const SlideHint& hint = recording.slide;
  ViewedSlide viewed{hint.file.empty() ? "slide" : storable_name(slide::stem_of(hint.file)), {}};
  if (!given_.slides.empty()) {
    const slide::ListedSlide* listed = find_given(recording);
    if (listed == nullptr) return std::nullopt;
    viewed = {listed->name, facts_of(*listed)};
  } else if (std::error_code absent; given_.size == Size{} && fs::is_regular_file(hint.file, absent)) {
    viewed.slide = facts_of({fs::canonical(hint.file)});
  } else {
    viewed.slide = absent_slide(recording, given_.size);
    viewed.slide.mpp = given_.mpp;
  }
  SlideFacts& slide = viewed.slide;
  if (hint.size != Size{} && !has_logged_size(slide, recording))
    refuse("was made on a slide of {}x{} pixels, and {} has {}x{}", hint.size.width, hint.size.height,
           slide.path.empty() ? "--slide_size" : slide.path.string(), slide.size.width, slide.size.height);
  const std::array powers{given_.objective, slide.objective, hint.objective,
                          slide.mpp > 0 ? slide::mpp_at(1) / slide.mpp : 0};
  const auto power = std::ranges::find_if(powers, [](double one) { return one > 0; });
  if (power == powers.end()) refuse("nothing says at what power its slide was scanned; give --objective, such as 40");
  slide.objective = *power;
  if (slide.mpp == 0) slide.mpp = slide::mpp_at(slide.objective);
  return viewed;
}

}  // namespace pathvg::viewing
