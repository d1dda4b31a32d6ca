#pragma once

#include <memory>

#include "data/labels/object_decisions.h"

namespace pathvg::review {

/// One slide's objects as the field view shows them: named by the model, then by the namer, and then by the clicks.
/// Copies share the slide and its objects.
class FieldSlide {
 public:
  explicit FieldSlide(const datasets::ProposalFolder& folder);

  [[nodiscard]] const slide::Slide& slide() const { return *slide_; }
  /// That of a field in which objects are easy to click, in level-0 pixels.
  [[nodiscard]] double field_side() const;

  [[nodiscard]] double typical_area() const { return objects::typical_area(*findings_); }

  void set_clicks(std::span<const objects::Click> clicks);
  void set_namer(const std::optional<objects::Namer>& namer);

  /// The objects that clicks have named.
  [[nodiscard]] std::vector<objects::Example> examples() const;

  struct Target {
    cv::Point2d place;  ///< A place that means this object and no other.
    std::string text;   ///< What it is called now.
  };
  /// The object or the added mark that a click here means.
  [[nodiscard]] std::optional<Target> target_at(cv::Point2d place) const;

  /// What lies in a window, with outlines unless there is too much of it.
  [[nodiscard]] Json objects_in(const Box& window) const;
  /// For each text, its objects on the whole slide.
  [[nodiscard]] std::map<std::string, size_t> counts() const;
  /// The middles of the fields of this side that have objects, the most doubtful first. Without a namer, those with the
  /// most even mix of classes come first.
  [[nodiscard]] std::vector<cv::Point2d> fields_by_doubt(double side) const;

 private:
  struct Naming {
    const std::string* text;  ///< Empty for a removed object.
    float doubt = 0;
    bool is_clicked = false;
  };

  [[nodiscard]] Naming naming_of(size_t number) const;

  std::shared_ptr<const slide::Slide> slide_;
  double mpp_;
  std::shared_ptr<const objects::Findings> findings_;
  std::shared_ptr<const datasets::Review> review_;
  objects::Corrections corrections_;
  std::map<size_t, std::string> names_;  // What clicks and decisions call objects; nothing, if they removed them.
  std::optional<objects::Namer> namer_;
  std::vector<bool> is_replaced_;  // For each of the model's classes, whether the namer decides in its place.
};

}  // namespace pathvg::review
