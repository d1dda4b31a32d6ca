#pragma once

#include <map>
#include <set>

#include "base/core/random.h"
#include "data/labels/slide_labels.h"
#include "data/splits/options.h"

namespace pathvg::datasets {

struct CutTile {
  slide::Window window;
  Size size;
  std::set<std::string> absent =
      {};              ///< The texts that get a negative row, unless a target of theirs touches the tile.
  bool is_new = true;  ///< False if an earlier import wrote its image. The rest is what that import knew.
  bool is_complete = false;
  std::vector<Box> unknown = {};  ///< In the tile's pixels.
};

/// The tiles of one slide, and their rows.
class SlideCuts {
 public:
  /// `name` is the slide's in the data set.
  SlideCuts(const slide::Slide& slide, std::string name, const CuttingOptions& options, uint64_t seed);

  /// Takes over the tiles of an earlier import, and returns the targets that its rows show.
  std::vector<Annotation> take_over(std::span<const Annotation> rows);

  /// Adds tiles until each target and each rejected region lies whole in one, at a seeded place so that a model cannot
  /// learn to look in the middle. A box that is too large for a tile gets one that covers more of the slide.
  /// Tissue is first divided into squares, which replace it among the labels, so that it keeps the tiles' scale.
  void cut_around(SlideLabels& labels);
  /// Adds up to `count` tiles of tissue, from which all the texts are absent. They keep clear of the targets.
  void cut_normal_tissue(const slide::Slide& slide, const std::set<std::string>& texts, size_t count,
                         std::span<const Annotation> targets = {});

  /// By their paths in the data set.
  [[nodiscard]] const std::map<std::string, CutTile>& tiles() const { return tiles_; }
  /// Gives each tile a row for every target that it shows, and its negative rows.
  [[nodiscard]] std::vector<Annotation> rows(const SlideLabels& labels) const;

 private:
  CutTile& add_tile(const slide::Window& window);

  std::string name_;
  slide::Window bounds_;
  double mpp_;
  int tile_size_;
  int side_;  // A tile's side in level-0 pixels.
  Random random_;
  std::map<std::string, CutTile> tiles_;
  std::vector<Region> earlier_rejected_;
};

}  // namespace pathvg::datasets
