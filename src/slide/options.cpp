#include "pathvg/slide/options.h"

namespace pathvg {

void SearchOptions::declare(OptionSet& set) {
  set.begin_group("Scale");
  set.add("mpp", &mpp, "Microns a pixel; 0 takes the slide's word").range(0, 20);
  set.add("field_of_view", &field_of_view, "Widths of a tile in microns, with commas; by default those of training");
  set.add("magnification", &magnification, "Instead, magnifications such as 20,40, for tiles of 1024 pixels");
  set.add("tile_size", &tile_size, "Instead, widths in the slide's own pixels, which needs no scale");
  set.begin_group("Where to look");
  set.add("overlap", &overlap, "Share of a tile that its neighbour also sees").range(0.1, 0.75);
  set.add("coarse_to_fine", &coarse_to_fine, "Scan wide tiles, then only the most promising tenth of the narrow ones");
  set.add("region", &region, "A GeoJSON file from QuPath, to whose outlines the search keeps");
  set.add("saturation", &saturation, "Tissue is more saturated than this, of 255").range(0, 254);
  set.add("min_tissue", &min_tissue, "Pieces of fewer square microns are dust");
  set.begin_group("What to keep");
  set.add("min_score", &min_score, "The least confidence of a region").range(0, 1);
  set.add("top_k", &top_k, "The most regions for each text; 0 is no limit");
}

void CuttingOptions::declare(OptionSet& set) {
  set.add("mpp", &mpp, "Microns a pixel; 0 takes the slide's word").range(0, 20);
  set.add("magnification", &magnification, "Of the tiles, such as 20; 0 keeps the slide's own pixels").range(0, 200);
  set.add("tile_size", &tile_size, "Side of a tile in pixels").range(32, 8192);
}

void SyntheticSlideOptions::declare(OptionSet& set) {
  set.add("slide_width", &slide_width, "In pixels of half a micron, rounded up to a multiple of 1024")
      .range(1, 200'000);
  set.add("slide_height", &slide_height, "Likewise").range(1, 200'000);
  set.add("tissue_share", &tissue_share, "Share of the glass that tissue covers").range(0, 1);
  set.add("density", &density, "Chance that a square of 1024 pixels holds a given structure").range(0, 1);
  set.add("omit", &omit, "A structure to leave out, such as Gland; may be repeated");
}

}  // namespace pathvg
