#include "data/synth/synthesis.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/observer.h"
#include "base/output/output_folder.h"
#include "data/splits/annotation.h"
#include "data/synth/cells.h"
#include "data/synth/stain.h"
#include "data/synth/tissue.h"

namespace pathvg::synth {
namespace {

struct Wording {
  std::array<const char*, 3> names;
  const char* look;
};

/// The names and the description of each structure, in the order of all_structures.
constexpr std::array<Wording, all_structures.size()> wordings{{
    {{"Gland", "Glandular structure with a lumen", "Tubule lined by epithelium"},
     "A ring of dark nuclei around a white space."},
    {{"Blood vessel", "Vessel filled with erythrocytes", "Congested capillary"},
     "A thin wall around bright red discs."},
    {{"Lymphoid aggregate", "Dense cluster of lymphocytes", "Lymphocytic infiltrate"},
     "A crowd of small and very dark blue dots."},
    {{"Necrosis", "Necrotic debris", "Area of dead tissue"}, "A smooth pink patch with fine dust."},
    {{"Tumor nest", "Solid nest of tumor cells", "Cluster of atypical cells"},
     "A purple mass with large irregular nuclei."},
    {{"Adipocyte", "Fat cell", "Large lipid vacuole"}, "An empty white bubble with a thin rim."},
}};

/// The radius of a nucleus in microns, which gives every image its scale.
constexpr double nucleus_microns = 4.096;

/// The sizes of things at one magnification. Lengths are shares of the image's side.
struct Magnification {
  double nucleus;   // The radius of a nucleus.
  double smallest;  // The shortest that a structure's side may be.
  double largest;
  size_t kinds;
};

constexpr Magnification high_power{.nucleus = 0.016, .smallest = 0.24, .largest = 0.38, .kinds = 3};
constexpr Magnification low_power{.nucleus = 0.009, .smallest = 0.13, .largest = 0.21, .kinds = 5};

struct Placed {
  Structure structure;
  cv::Rect2d bounds;
};

/// Places structures of different kinds so that they do not overlap, and sometimes a second of the first kind.
std::vector<Placed> lay_out(int side, const Magnification& power, Random& random) {
  std::vector<Structure> kinds(all_structures.begin(), all_structures.end());
  random.shuffle(kinds);
  kinds.resize(power.kinds);
  if (random.chance(0.25)) kinds.push_back(kinds[0]);

  std::vector<Placed> placed;
  for (const Structure kind : kinds) {
    for (int attempt = 0; attempt < 50; ++attempt) {
      cv::Rect2d bounds;
      bounds.width = std::round(side * random.uniform(power.smallest, power.largest));
      bounds.height = std::round(side * random.uniform(power.smallest, power.largest));
      bounds.x = std::round(random.uniform(0, side - bounds.width));
      bounds.y = std::round(random.uniform(0, side - bounds.height));
      if (std::ranges::any_of(placed, [&](const Placed& other) { return !(other.bounds & bounds).empty(); })) continue;
      placed.push_back({kind, bounds});
      break;
    }
  }
  return placed;
}

/// The words that tell a structure from another of its kind; empty if it is the only one.
std::string position_phrase(const Placed& own, const std::vector<Placed>& all) {
  for (const Placed& other : all) {
    if (&other == &own || other.structure != own.structure) continue;
    // This is twice the offset between the two centres. Only its direction matters.
    const cv::Point2d away = own.bounds.tl() + own.bounds.br() - other.bounds.tl() - other.bounds.br();
    if (std::abs(away.x) > std::abs(away.y)) return away.x < 0 ? " on the left" : " on the right";
    return away.y < 0 ? " towards the top" : " towards the bottom";
  }
  return "";
}

/// Draws one of 24 million made-up words of four syllables.
std::string coin_term(Random& random) {
  std::string word;
  for (int syllable = 0; syllable < 4; ++syllable)
    word += {random.pick(std::string_view("bdfgklmnprstvz")), random.pick(std::string_view("aeiou"))};
  return word;
}

struct SplitPlan {
  const char* name;
  int images;
  std::vector<Magnification> powers;
};

void write_synthetic_split(const fs::path& folder, const SplitPlan& plan, uint64_t split_index,
                           const SynthesisOptions& options) {
  AtomicFile file(folder / fmt::format("{}.jsonl", plan.name));
  const int side = options.image_size;
  for (int index = 0, row = 0; index < plan.images; ++index) {
    stop_if_asked();
    Random random(options.seed, Stream::synthesis, split_index, index);
    const Magnification& power = plan.powers[index % plan.powers.size()];
    const std::string image = fmt::format("images/{}_{:05}.jpg", plan.name, index);
    TissuePainter painter(side, side * power.nucleus, random);
    const std::vector<Placed> layout = lay_out(side, power, random);
    for (const Placed& placed : layout) {
      painter.draw(placed.structure, placed.bounds);
      const Wording& wording = wordings[static_cast<size_t>(placed.structure)];
      const std::string name = options.coined_terms ? coin_term(random) : random.pick(wording.names);
      const cv::Rect box = placed.bounds;
      file.write(json_line(
          {{"image", image},
           {"bbox", {box.x, box.y, box.br().x, box.br().y}},
           {"expression", {fmt::format("{}{}.", name, position_phrase(placed, layout))}},
           {"knowledge", {fmt::format("{} - {}", options.coined_terms ? name : wording.names[0], wording.look)}},
           {"width", side},
           {"height", side},
           {"mpp", nucleus_microns / (power.nucleus * side)},
           {"bbox_id", row++}}));
    }
    image::Image pixels = painter.finish();
    if (options.stain == Stain::ihc) restain_as_ihc(pixels);
    image::write_image(folder / image, pixels);
  }
  file.commit();
}

void write_outlined_split(const fs::path& folder, const SplitPlan& plan, uint64_t split_index,
                          const SynthesisOptions& options) {
  AtomicFile file(folder / fmt::format("{}.jsonl", plan.name));
  for (int index = 0; index < plan.images; ++index) {
    stop_if_asked();
    Random random(options.seed, Stream::synthesis, split_index, index);
    const std::string image = fmt::format("images/{}_{:05}.jpg", plan.name, index);
    DrawnCells drawn = draw_cells(options.image_size, random);
    for (const Region& region : drawn.regions) {
      Json row = datasets::annotation_to_json(datasets::Annotation::of(region));
      row.update({{"image", image}, {"mpp", cells_mpp}, {"exhaustive", true}});
      file.write(json_line(row));
    }
    if (options.stain == Stain::ihc) restain_as_ihc(drawn.image);
    image::write_image(folder / image, drawn.image);
  }
  file.commit();
}

}  // namespace

std::vector<std::string> structure_names() {
  std::vector<std::string> names;
  for (const Wording& wording : wordings) names.emplace_back(wording.names[0]);
  return names;
}

DrawnPatch draw_patch(int side, double mpp, const std::function<bool(const std::string&)>& keeps, Random& random) {
  const double zoom = nucleus_microns / (mpp * side) / high_power.nucleus;
  const Magnification power{.nucleus = high_power.nucleus * zoom,
                            .smallest = high_power.smallest * zoom,
                            .largest = high_power.largest * zoom,
                            .kinds = all_structures.size()};
  TissuePainter painter(side, side * power.nucleus, random);
  DrawnPatch patch;
  for (const auto& [structure, bounds] : lay_out(side, power, random)) {
    const std::string name = wordings[static_cast<size_t>(structure)].names[0];
    if (!keeps(name)) continue;
    painter.draw(structure, bounds);
    patch.structures.emplace_back(name, Box{bounds.x, bounds.y, bounds.br().x, bounds.br().y});
  }
  patch.image = painter.finish();
  return patch;
}

void write_synthetic_set(const fs::path& folder, const SynthesisOptions& options) {
  const std::array<SplitPlan, 4> plans{{{"train", options.train_images, {high_power, low_power}},
                                        {"val", options.test_images, {high_power, low_power}},
                                        {"testA", options.test_images, {high_power}},
                                        {"testB", options.test_images, {low_power}}}};
  const bool is_drawn = OutputFolder::writers_in(folder).contains("SYNTHETIC.txt");
  if (fs::is_directory(folder)) AtomicFile::remove_leftovers(folder);
  if (fs::is_directory(folder) && !fs::is_empty(folder) && !is_drawn)
    refuse("{}: already holds other files; name a new or empty folder", folder.string());
  const char* names = R"(SYNTHETIC\.txt|(train|val|testA|testB)\.jsonl|images/(train|val|testA|testB)_\d{5,}\.jpg)";
  OutputFolder output(folder, {"synth", names});
  write_file(output.staging() / "SYNTHETIC.txt",
             "Drawn by pathvg synth. The images, boxes and sentences are all generated.\n");
  for (size_t index = 0; index < plans.size(); ++index)
    (options.outlines ? write_outlined_split : write_synthetic_split)(output.staging(), plans[index], index, options);
  output.commit();
}

}  // namespace pathvg::synth
