#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "data/slide/tiling.h"
#include "ml/tensors/tensor_map.h"

// HDF5 files with a feature vector for each tile of a slide. pathvg writes TRIDENT's layout, and reads TRIDENT's,
// CLAM's and STAMP's.

namespace pathvg::tiles {

/// How a file of pathvg's own came about.
struct FeatureKeys {
  std::string recipe;  ///< A digest of the encoder and the settings.
  std::string slide;   ///< A digest of the slide and its outlines; empty if some tiles could not be read.

  // The first files lack these three.
  std::string weights = {};      ///< A digest of the encoder alone.
  std::string contents = {};     ///< The slide's content_digest.
  std::string fingerprint = {};  ///< The slide's fingerprint, which spares reading it again while it is untouched.
};

struct FeatureFileHeader {
  std::string name;        ///< The slide's name among those of its cohort.
  std::string slide_file;  ///< Its file's name.
  std::string encoder;
  std::string encoder_source;
  std::string pooling;
  std::string precision;
  int imsize = 0;
  fs::path folder;  ///< Where the file will lie.
  Size slide_size;
  double mpp = 0;            ///< 0 where unknown.
  int tile_size = 0;         ///< A tile's side in pixels at the magnification that was asked for.
  int side = 0;              ///< A tile's side in level-0 pixels.
  int overlap = 0;           ///< In the pixels of `tile_size`.
  double magnification = 0;  ///< 0 if tiles were cut at the slide's own.
};

/// Writes rows as they come, so that its memory does not grow with the slide.
class FeatureFileWriter {
 public:
  FeatureFileWriter(fs::path path, const FeatureFileHeader& header, int64_t width);
  FeatureFileWriter(const FeatureFileWriter&) = delete;
  FeatureFileWriter& operator=(const FeatureFileWriter&) = delete;
  ~FeatureFileWriter();

  /// features: [tiles, width], on any device.
  void append(std::span<const slide::Tile> tiles, const Tensor& features);
  /// Closes the file, and waits until it is on the disk.
  void finish(const FeatureKeys& keys);

 private:
  struct Open;

  fs::path path_;
  std::unique_ptr<Open> open_;
};

/// The settings with which pathvg embeds another slide in the same way.
struct EmbeddingRecipe {
  std::string source;  ///< The encoder's hub id or folder; empty in a file from before this was recorded.
  std::string pooling;
  int imsize = 0;
  int tile_size = 0;
  double magnification = 0;  ///< 0 if the slide's scale was unknown.
  double overlap = 0;        ///< As a fraction of a tile.
};

/// What a feature file says of itself. Whatever it leaves out is empty or 0.
struct FeatureFileInfo {
  std::string tool;  ///< pathvg, TRIDENT, CLAM or STAMP.
  std::string slide_file = {};
  std::string encoder = {};
  std::string precision = {};
  int64_t tiles = 0;
  int64_t width = 0;
  bool in_microns = false;  ///< Whether `side` and the tiles' corners are in microns, and not in level-0 pixels.
  double side = 0;
  double mpp = 0;
  Size slide_size = {};
  std::optional<FeatureKeys> keys = {};  ///< Only pathvg's files have them, and the next.
  std::optional<EmbeddingRecipe> recipe = {};
};

struct SlideFeatures {
  FeatureFileInfo info;
  Tensor features;  ///< [tiles, width], float32.
  Tensor corners;   ///< [tiles, 2], float64: the x and y of each tile's top left corner.
};

bool is_feature_file(const fs::path& path);
/// Reads none of the rows.
FeatureFileInfo describe_feature_file(const fs::path& path);
/// Refuses a file of more than 2,000,000,000 values, or with any that is not finite.
SlideFeatures read_feature_file(const fs::path& path);
/// Reads only the features of some tiles, as [rows, width]. `rows` must rise.
Tensor read_feature_rows(const fs::path& path, std::span<const int64_t> rows);

/// The feature files that the sources name. A source is a file, or a folder, whose subfolders are searched if it has no
/// such file itself. Refuses a folder without any.
std::vector<fs::path> list_feature_files(const std::vector<std::string>& sources);

}  // namespace pathvg::tiles
