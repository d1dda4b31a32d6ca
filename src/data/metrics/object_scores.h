#pragma once

#include "base/output/table.h"
#include "data/metrics/matching.h"
#include "data/metrics/object_matching.h"
#include "data/splits/labelled_image.h"

namespace pathvg::metrics {

/// The scale that is taken for an image whose own is unknown.
inline constexpr double assumed_mpp = 0.5;

/// The objects of one image that can be called right or wrong, and which of them match.
struct ImageMatch {
  /// The image and the objects must outlive it.
  ImageMatch(const datasets::LabelledImage& image, std::span<const objects::Object> all,
             std::span<const objects::ObjectClass> classes);

  TrueObjects truth;
  FoundObjects found;
  bool by_points = false;  ///< Whether either side lacks outlines.
  double reach = 0;        ///< 3 microns, in pixels.
  std::vector<Pair> pairs;
};

/// Matches, with the sum of their IoUs.
struct Panoptic : Counts {
  double iou_sum = 0;

  void add(size_t true_count, size_t found_count, const std::vector<Pair>& pairs);
  /// F1 times the matches' mean IoU.
  [[nodiscard]] double quality() const { return hits == 0 ? 0 : f1() * iou_sum / static_cast<double>(hits); }
};

struct ImageScore {
  std::string group;
  Panoptic objects = {};
  bool by_points = false;
  double labelled_pixels = 0;  ///< Of tissue, and so is the next.
  double right_pixels = 0;

  /// One figure from 0 to 1 by which images can be ranked.
  [[nodiscard]] double overall() const;
};

/// How found objects and tissue compare with the labels, over any number of images.
class ObjectScores {
 public:
  explicit ObjectScores(std::vector<objects::ObjectClass> classes);

  void add(const datasets::LabelledImage& image, std::span<const objects::Object> found);

  [[nodiscard]] const std::vector<ImageScore>& images() const { return images_; }
  [[nodiscard]] const std::vector<objects::ObjectClass>& classes() const { return classes_; }

  /// The figures that the labels allow, as fractions, with by_text. It has no score if the model's classes and the
  /// labels are of different kinds.
  [[nodiscard]] Json to_json() const;
  /// The 95% intervals of the figures that are means over images.
  [[nodiscard]] Json intervals() const;
  /// Those figures for people, as a table for all texts and one for each.
  [[nodiscard]] Cells summary_cells(const std::string& name) const;
  [[nodiscard]] Cells text_cells() const;
  /// A row for each true class, and a column for each found one: of objects, or of the pixels of tissue.
  [[nodiscard]] Cells confusion_cells(bool of_tissue) const;

 private:
  struct TextScore {
    std::string text;
    Panoptic outlines = {};
    Panoptic points = {};
  };

  /// Amounts by the true text and the found one. `nothing` stands for a miss, a false object, or glass.
  using Confusion = std::map<std::pair<size_t, size_t>, double>;
  static constexpr size_t nothing = -1;

  size_t number_of(const std::string& text);
  void add_objects(const ImageMatch& match);
  void add_tissue(const datasets::LabelledImage& image, std::span<const objects::Object> found);
  [[nodiscard]] std::map<std::string, std::vector<double>> image_figures() const;
  [[nodiscard]] Json figures_of(size_t text) const;

  std::vector<objects::ObjectClass> classes_;
  std::vector<TextScore> texts_;  // The classes, and then the labels' other texts.
  std::map<std::string, size_t> numbers_;
  std::vector<ImageScore> images_;
  Confusion named_;
  Confusion pixels_;
};

}  // namespace pathvg::metrics
