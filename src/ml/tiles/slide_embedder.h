#pragma once

#include "data/slide/tissue_options.h"
#include "ml/tiles/feature_file.h"
#include "ml/tiles/tile_reader.h"

namespace pathvg::tiles {

/// Which tiles of a slide are embedded.
struct GridOptions {
  double mpp = 0;
  double magnification = 0;
  int tile_size = 0;
  double overlap = 0;
  double tile_tissue = 0.1;
  slide::TissueOptions tissue;

  void declare(OptionSet& set);
  /// These options with the defaults filled in, which are 256 pixels at 20X.
  [[nodiscard]] GridOptions settled() const;
};

/// What became of one slide.
struct EmbeddedSlide {
  fs::path slide = {};
  fs::path file = {};
  std::string status;  ///< embedded, no_tissue or failed; or kept, if an earlier run had finished it.
  int64_t tiles = 0;
  double seconds = 0;      ///< The time that its tiles took to read, encode and write.
  std::string error = {};  ///< Why the slide failed, or why its file lacks some tiles.

  [[nodiscard]] Json to_json() const;
  /// Leaves out the two paths, which every rank knows.
  static EmbeddedSlide from_json(const Json& json);
};

/// The precision in which the features in a folder were computed; empty if pathvg wrote none there.
std::string precision_of_files_in(const fs::path& folder);

/// False if the features are known to be of another slide than this, or of this one before it changed. `region` is the
/// file of outlines with which they may have been made.
bool may_be_features_of(const FeatureFileInfo& info, const slide::Slide& slide, const fs::path& region);

/// Writes a feature file for each slide that it is given. A file appears only when it is whole.
class SlideEmbedder {
 public:
  struct Settings {
    GridOptions grid;
    fs::path folder;
    std::string encoder_name;
    std::string encoder_source;  ///< Its hub id or folder.
    std::string pooling_name;
    int64_t width = 0;        ///< Of a tile's vector.
    std::string encoder_key;  ///< A digest of all that a tile's vector depends on, apart from its pixels.
    std::string weights_digest;
  };

  /// The encoder must outlive the embedder, and must give a tensor called `embedding_name`.
  SlideEmbedder(Settings settings, const TileEncoder& encoder);

  /// Refuses if the slide already has features from another encoder or with other settings. They may have taken long to
  /// compute, and a folder with both kinds would be of no use.
  void refuse_other_recipe(const slide::ListedSlide& slide) const;
  /// Embeds the slide, unless its file is there already.
  [[nodiscard]] EmbeddedSlide embed(const slide::ListedSlide& slide) const;
  [[nodiscard]] fs::path file_of(const slide::ListedSlide& slide) const;

 private:
  [[nodiscard]] FeatureFileHeader header_of(const slide::ListedSlide& listed, const slide::Slide& slide) const;
  [[nodiscard]] std::vector<slide::Tile> choose_tiles(const slide::Slide& slide, const slide::TissueOptions& tissue,
                                                      const FeatureFileHeader& header) const;

  Settings settings_;
  const TileEncoder* encoder_;
  std::string recipe_key_;
};

}  // namespace pathvg::tiles
