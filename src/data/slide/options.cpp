#include "data/slide/options.h"

#include <algorithm>
#include <array>

#include "base/core/fail.h"

namespace pathvg::slide {

void ScaleOptions::declare(OptionSet& set) {
  set.begin_group("Scale");
  set.add("mpp", &mpp, "The slide's microns per pixel; 0 reads them from the slide").range(0, 20);
  set.add("field_of_view", &field_of_view,
          "Tile widths in microns, such as 256,512; by default those of the training images");
  set.add("magnification", &magnification,
          "Tile widths as magnifications, such as 20,40: a tile is 1024 pixels at each");
  set.add("tile_size", &tile_size, "Tile widths in the slide's own pixels, which needs no scale");
}

void ScaleOptions::check() const {
  if (std::ranges::count(std::array{field_of_view.empty(), magnification.empty(), tile_size.empty()}, false) > 1)
    refuse("give only one of --field_of_view, --magnification and --tile_size");
}

}  // namespace pathvg::slide
