#include "apps/review/conversation.h"

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/geometry/geometry.h"
#include "base/image/marks.h"
#include "base/output/output_folder.h"
#include "data/slide/scale.h"

namespace pathvg::review {
namespace {

constexpr int conversation_version = 1;
constexpr int thumbnail_side = 1024;
constexpr int cytology_side = 1024;
constexpr double widest_region_picture = 2048;
constexpr double narrowest_region_picture = 224;
/// A high-power picture that is brighter than this shows glass.
constexpr double brightest_tissue = 230;

Json text_part(const std::string& text) { return {{"type", "text"}, {"text", text}}; }

Json message_of(const char* role, const std::vector<Json>& parts) { return {{"role", role}, {"content", parts}}; }

/// Writes a case's pictures. Each function returns the part of a message that shows one.
class CasePictures {
 public:
  CasePictures(const datasets::ProposalFolder& facts, fs::path folder)
      : facts_(facts), folder_(std::move(folder)), slide_(facts.slide) {
    facts.check(slide_);
    thumbnail_ = slide_.read_within(facts.bounds, thumbnail_side);
  }

  Json thumbnail(const std::string& name, const std::vector<Box>& boxes) {
    return save(name, image::outlined(thumbnail_, facts_.bounds, boxes));
  }

  Json region(size_t number, const Box& box) {
    const double side =
        std::clamp(longer_side(box) / downsample_at(10), narrowest_region_picture, widest_region_picture);
    return save(fmt::format("box_{}.jpeg", number), slide_.read_within(box, cvRound(side)));
  }

  std::optional<Json> cytology(size_t number, const Box& around) {
    const image::Image picture =
        slide_.read_within(square_within(facts_.bounds, around, cytology_side * downsample_at(40)), cytology_side);
    if (const cv::Scalar mean = cv::mean(picture); (mean[0] + mean[1] + mean[2]) / 3 > brightest_tissue)
      return std::nullopt;
    return save(fmt::format("cyto_box_{}.jpeg", number), picture);
  }

 private:
  /// A slide without a known scale is taken for a scan at 40x.
  [[nodiscard]] double downsample_at(double magnification) const {
    return std::max(1.0, slide::mpp_at(magnification) / (facts_.mpp > 0 ? facts_.mpp : slide::mpp_at(40)));
  }

  Json save(const std::string& name, const image::Image& picture) {
    write_file(folder_ / name, image::encode_image_file(picture, ".jpg", 90));
    return {{"type", "image"}, {"image", name}};
  }

  const datasets::ProposalFolder& facts_;
  fs::path folder_;
  slide::Slide slide_;
  image::Image thumbnail_;
};

struct AcceptedRegion {
  Box high_power_view;
  const datasets::Decision* decision;
};

std::string or_else(const std::string& text, const char* otherwise) { return text.empty() ? otherwise : text; }

Json conversation_about(const std::vector<AcceptedRegion>& regions, const std::string& impression,
                        CasePictures& pictures) {
  std::vector<Box> boxes;
  std::vector<std::string> plans;
  for (const auto& [peek, decision] : regions) {
    const auto [x1, y1, x2, y2] = boxes.emplace_back(decision->box);
    plans.push_back(fmt::format("{}{}I want to zoom into [{:.0f}, {:.0f}, {:.0f}, {:.0f}].", decision->reason,
                                decision->reason.empty() ? "" : " ", x1, y1, x2, y2));
  }
  pictures.thumbnail("thumbnail_with_boxes.jpeg", boxes);
  Json messages = {message_of("user", {text_part("What is your overall impression of this slide?"),
                                       pictures.thumbnail("thumbnail.jpeg", {})}),
                   message_of("assistant", {text_part(or_else(impression, "No overall impression was recorded."))}),
                   message_of("user", {text_part("Which regions would you examine more closely, and why?")}),
                   message_of("assistant", {text_part(fmt::format("{}", fmt::join(plans, "\n")))})};
  for (size_t number = 1; const auto& [peek, decision] : regions) {
    stop_if_asked();
    const Box& box = decision->box;
    pictures.thumbnail(fmt::format("thumbnail_with_box_{}.jpeg", number), {box});
    std::vector<Json> shown{text_part(fmt::format("ROI {}", number)), pictures.region(number, box)};
    // The high-power view is where the pathologist zoomed in, if the box still reaches there.
    if (const auto cytology = pictures.cytology(number++, intersection(peek, box).area() > 0 ? peek : box))
      shown.push_back(*cytology);
    messages.push_back(message_of("system", shown));
    messages.push_back(message_of("assistant", {text_part(or_else(decision->text, "No finding was recorded."))}));
  }
  return messages;
}

OutputFolder::Claim claim_of_case() {
  return {"export", R"((conversation|review)\.json|(thumbnail(_with_boxes|_with_box_\d+)?|(cyto_)?box_\d+)\.jpeg)"};
}

Json review_of_case(const datasets::Review& review, const Json& decisions) {
  Json impression = {{"text", review.impression()}};
  if (!review.impression().empty() && review.impression() == review.folder().impression)
    impression["generated_by"] = review.folder().drafted_by;
  return {{"version", conversation_version}, {"impression", impression}, {"regions", decisions}};
}

}  // namespace

size_t write_conversation(const datasets::Review& review, const fs::path& folder) {
  std::vector<AcceptedRegion> regions;
  Json decisions = Json::array();
  bool had_regions = false;
  for (const Region& proposal : review.proposals()) {
    had_regions |= !review.ever_accepted(proposal).empty();
    const datasets::Decision* decision = review.decision_on(proposal);
    if (decision == nullptr || !decision->is_accepted()) continue;
    const Box peek = review.folder().high_power_view_of(proposal);
    regions.push_back({peek == proposal.box ? decision->box : peek, decision});
    decisions.push_back(decision->to_json());
  }
  if (regions.empty() && had_regions && fs::exists(folder / "conversation.json")) {
    OutputFolder(folder, claim_of_case()).commit();
    log_warning("{}: its conversation is deleted, since none of its regions is accepted any more", folder.string());
  }
  if (regions.empty()) return 0;
  const auto lacks_finding = [](const AcceptedRegion& region) { return region.decision->text.empty(); };
  if (const auto blank = std::ranges::count_if(regions, lacks_finding); blank > 0)
    log_warning("{}: {} accepted regions have no text, and their messages say so", review.folder().folder.string(),
                blank);
  OutputFolder output(folder, claim_of_case());
  CasePictures pictures(review.folder(), output.staging());
  write_json(output.staging() / "conversation.json", conversation_about(regions, review.impression(), pictures));
  write_json(output.staging() / "review.json", review_of_case(review, decisions));
  output.commit("conversation.json");
  return regions.size();
}

}  // namespace pathvg::review
