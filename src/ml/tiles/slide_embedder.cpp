#include "ml/tiles/slide_embedder.h"

#include <nlohmann/json.hpp>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/output/output_folder.h"
#include "ml/tiles/vit_tile_encoder.h"

namespace pathvg::tiles {
namespace {

/// Returns nothing unless pathvg wrote the file. Whether another file may be replaced is for OutputFolder to say.
std::optional<FeatureFileInfo> own_file_info(const fs::path& file) try {
  if (!fs::is_regular_file(file)) return std::nullopt;
  const FeatureFileInfo info = describe_feature_file(file);
  return info.keys ? std::optional(info) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

std::string slide_key(const slide::Slide& slide, double mpp, const fs::path& region) {
  return sha256(fmt::format("{} {} {}", slide.digest_of_start(), mpp, region.empty() ? "" : file_sha256(region)));
}

}  // namespace

std::string precision_of_files_in(const fs::path& folder) {
  if (!fs::is_directory(folder)) return "";
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (const auto info = is_feature_file(entry) ? own_file_info(entry) : std::nullopt) return info->precision;
  }
  return "";
}

bool may_be_features_of(const FeatureFileInfo& info, const slide::Slide& slide, const fs::path& region) {
  if (info.slide_size != Size{} && info.slide_size != slide.size()) return false;
  if (!info.keys) return true;
  const FeatureKeys& keys = *info.keys;
  if (!keys.contents.empty()) return keys.fingerprint == slide.fingerprint() || keys.contents == slide.content_digest();
  return keys.slide.empty() || keys.slide == slide_key(slide, info.mpp, {}) ||
         keys.slide == slide_key(slide, info.mpp, region);
}

void GridOptions::declare(OptionSet& set) {
  set.begin_group("Tiles");
  set.add("tile_size", &tile_size,
          "A tile's side in pixels at --magnification or, without that, in the slide's own; 0 is 256")
      .range(0, 65536);
  set.add("magnification", &magnification,
          "Cut tiles at this magnification; 0 is the slide's own or, without --tile_size, 20")
      .range(0, 200);
  set.add("mpp", &mpp, "The slide's microns per pixel; 0 reads them from the slide").range(0, 20);
  set.add("overlap", &overlap, "The fraction of a tile's width that it shares with its neighbour").range(0, 0.9);
  set.add("tile_tissue", &tile_tissue,
          "A tile is kept if at least this fraction of it is tissue; 0 keeps any with some")
      .range(0, 1);
  tissue.declare(set);
}

GridOptions GridOptions::settled() const {
  GridOptions options = *this;
  if (tile_size == 0) options.tile_size = 256;
  if (tile_size == 0 && magnification == 0) options.magnification = 20;
  return options;
}

SlideEmbedder::SlideEmbedder(Settings settings, const TileEncoder& encoder)
    : settings_(std::move(settings)), encoder_(&encoder) {
  // A run that finds every slide finished writes nothing, and would otherwise leave a killed run's files there.
  if (fs::is_directory(settings_.folder)) AtomicFile::remove_leftovers(settings_.folder);
  settings_.grid = settings_.grid.settled();
  const GridOptions& grid = settings_.grid;
  // The scale and the outlines belong to each slide, and are in its own key.
  recipe_key_ = sha256(fmt::format("{} {} {} {} {} {} {}", settings_.encoder_key, grid.tile_size, grid.magnification,
                                   grid.overlap, grid.tile_tissue, grid.tissue.saturation, grid.tissue.min_tissue));
}

fs::path SlideEmbedder::file_of(const slide::ListedSlide& slide) const {
  return settings_.folder / (slide.name + ".h5");
}

void SlideEmbedder::refuse_other_recipe(const slide::ListedSlide& slide) const {
  const std::optional<FeatureFileInfo> earlier = own_file_info(file_of(slide));
  if (earlier && earlier->keys && earlier->keys->recipe != recipe_key_)
    refuse("{}: holds features from another encoder or with other settings; delete it, or name another --output_dir",
           file_of(slide).string());
}

Json EmbeddedSlide::to_json() const {
  return {{"slide", storable_name(slide)},
          {"file", storable_name(file)},
          {"status", status},
          {"tiles", tiles},
          {"seconds", seconds},
          {"error", error}};
}

EmbeddedSlide EmbeddedSlide::from_json(const Json& json) {
  return {
      .status = json.at("status"), .tiles = json.at("tiles"), .seconds = json.at("seconds"), .error = json.at("error")};
}

FeatureFileHeader SlideEmbedder::header_of(const slide::ListedSlide& listed, const slide::Slide& slide) const {
  const GridOptions& grid = settings_.grid;
  const slide::SlideScale scale = slide::find_scale(slide, listed.mpp > 0 ? listed.mpp : grid.mpp);
  const double downsample = slide::downsample_to(grid.magnification, slide, scale);
  return {.name = listed.name,
          .slide_file = listed.path.filename(),
          .encoder = settings_.encoder_name,
          .encoder_source = settings_.encoder_source,
          .pooling = settings_.pooling_name,
          .precision = device::precision_name(encoder_->runtime),
          .imsize = encoder_->collator.canvas(),
          .folder = settings_.folder,
          .slide_size = slide.size(),
          .mpp = scale.or_guessed(),
          .tile_size = grid.tile_size,
          .side = slide::checked_tile_side(slide, grid.tile_size * downsample),
          .overlap = cvRound(grid.tile_size * grid.overlap),
          .magnification = grid.magnification};
}

std::vector<slide::Tile> SlideEmbedder::choose_tiles(const slide::Slide& slide, const slide::TissueOptions& tissue,
                                                     const FeatureFileHeader& header) const {
  const GridOptions& grid = settings_.grid;
  const std::vector<Region> outlines = tissue.read_region(slide);
  if (outlines.empty()) slide::refuse_hopeless_grid(slide.bounds(), header.side, grid.overlap);
  slide::TissueRules rules = tissue.rules(slide, header.mpp, header.side);
  // No boxes are placed within a tile, so on a large slide eight map pixels along its side are enough. The map is the
  // only thing whose memory grows with the slide.
  rules.downsample = std::min(header.side / 8.0, std::max(slide.bounds().width, slide.bounds().height) / 512.0);
  const slide::TissueMap all(slide, rules);
  return slide::make_regular_grid(slide.bounds(), outlines.empty() ? all : all.within(outlines), header.side,
                                  grid.overlap, grid.tile_tissue);
}

EmbeddedSlide SlideEmbedder::embed(const slide::ListedSlide& listed) const {
  EmbeddedSlide result{listed.path, file_of(listed), "embedded"};
  const slide::Slide slide(listed.path);
  const slide::TissueOptions tissue = settings_.grid.tissue.for_slide(listed);
  const FeatureFileHeader header = header_of(listed, slide);
  FeatureKeys keys{.recipe = recipe_key_,
                   .slide = slide_key(slide, header.mpp, tissue.region),
                   .weights = settings_.weights_digest,
                   .fingerprint = slide.fingerprint()};
  const std::optional<FeatureFileInfo> earlier = own_file_info(result.file);
  const FeatureKeys finished = earlier ? earlier->keys.value_or(FeatureKeys()) : FeatureKeys();
  if (earlier && !finished.slide.empty() &&
      (finished.recipe != keys.recipe || finished.slide != keys.slide ||
       !may_be_features_of(*earlier, slide, tissue.region)))
    refuse(
        "{}: holds the features of another slide of that name, of this one before it changed, or of another --region "
        "or --mpp; delete it, or name another --output_dir",
        result.file.string());
  // One of the first files knows only the start of its slide, so it is trusted only if it is the newer of the two.
  if (earlier && !finished.slide.empty() &&
      (!finished.contents.empty() || fs::last_write_time(listed.path) <= fs::last_write_time(result.file))) {
    result.status = earlier->tiles > 0 ? "kept" : "no_tissue";
    result.tiles = earlier->tiles;
    return result;
  }
  const std::string name = result.file.filename();
  OutputFolder output(settings_.folder, {"embed", literal_pattern(name), {listed.path}});
  const std::vector<slide::Tile> tiles = choose_tiles(slide, tissue, header);

  const Stopwatch watch;
  FeatureFileWriter writer(output.staging() / name, header, settings_.width);
  Progress progress({.label = listed.path.filename(), .unit = "tiles", .total = std::ssize(tiles)});
  TileCounts counts;
  encode_tiles(slide, tiles, *encoder_, nullptr, counts,
               [&](std::span<const slide::Tile> some, const TensorMap& features) {
                 writer.append(some, features.at(embedding_name));
                 progress.update(result.tiles += std::ssize(some));
               });
  if (!counts.unreadable.empty()) {
    if (result.tiles == 0) refuse("{}", counts.unreadable[0].reason);
    result.error = fmt::format("{}; {} tiles could not be read, and {} has the rest", counts.unreadable[0].reason,
                               counts.unreadable.size(), result.file.string());
    keys.slide.clear();
  }
  keys.contents = slide.content_digest();
  writer.finish(keys);
  output.add_staged();
  result.seconds = watch.seconds();
  if (tiles.empty()) result.status = "no_tissue";
  if (tiles.empty()) log_warning("{}: no tissue was found, so its file has no rows", listed.path.string());
  return result;
}

}  // namespace pathvg::tiles
