#include "data/synth/synthetic_slide.h"

#include <numeric>
#include <set>

#include "base/core/fail.h"
#include "base/core/observer.h"
#include "base/core/strings.h"
#include "base/geometry/geometry.h"
#include "data/synth/pyramid_writer.h"
#include "data/synth/synthesis.h"

namespace pathvg::synth {
namespace {

constexpr double synthetic_mpp = 0.5;

/// The indices of the patches that show tissue: the given share of all patches, nearest the middle.
std::set<int> tissue_patches(Size patches, double share) {
  std::vector<int> order(static_cast<size_t>(patches.width) * patches.height);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) {
    const auto [row, column] = std::div(index, patches.width);
    return std::hypot((column + 0.5) / patches.width - 0.5, (row + 0.5) / patches.height - 0.5);
  });
  return {order.begin(), order.begin() + cvCeil(share * static_cast<double>(order.size()))};
}

}  // namespace

std::vector<Region> write_synthetic_slide(const fs::path& path, const SyntheticSlideOptions& options, uint64_t seed) {
  const std::vector<std::string> names = structure_names();
  std::set<std::string> omitted;
  for (const std::string& name : options.omit) {
    const auto known = std::ranges::find(names, letters_and_digits(name), letters_and_digits);
    if (known == names.end()) refuse("no structure is called \"{}\"; they are {}", name, fmt::join(names, ", "));
    omitted.insert(*known);
  }
  const Size patches{(options.slide_width + patch_side - 1) / patch_side,
                     (options.slide_height + patch_side - 1) / patch_side};
  const std::set<int> tissue = tissue_patches(patches, options.tissue_share);
  std::vector<Region> targets;
  write_pyramid(path, patches, synthetic_mpp, [&](int column, int row) {
    stop_if_asked();
    const int index = row * patches.width + column;
    if (!tissue.contains(index)) return image::Image();
    constexpr uint64_t after_the_splits = 4;  // A set's splits use 0 to 3, so a slide never repeats their images.
    Random random(seed, Stream::synthesis, after_the_splits, index);
    const auto keeps = [&](const std::string& name) {
      return random.chance(options.density) && !omitted.contains(name);
    };
    const DrawnPatch patch = draw_patch(patch_side, synthetic_mpp, keeps, random);
    for (const auto& [name, box] : patch.structures)
      targets.push_back({{shifted(box, column * patch_side, row * patch_side)}, name});
    return patch.image;
  });
  return targets;
}

}  // namespace pathvg::synth
