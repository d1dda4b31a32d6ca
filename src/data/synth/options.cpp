#include "data/synth/options.h"

namespace pathvg::synth {

void SynthesisOptions::declare(OptionSet& set) {
  set.begin_group("Synthetic tissue");
  set.add("train_images", &train_images, "Images in the training split").range(1, 1'000'000);
  set.add("test_images", &test_images, "Images in each of val, testA and testB").range(1, 1'000'000);
  set.add("image_size", &image_size, "Width and height of an image in pixels").range(64, 4096);
  set.add("seed", &seed, "Random seed; the same seed draws the same tissue");
  set.add("stain", &stain, {"he", "ihc"}, "The stain to imitate");
  set.add("outlines", &outlines,
          "Draw nuclei and tissue with their outlines, for an objects model, in place of structures with sentences");
  set.add("coined_terms", &coined_terms,
          "Name each structure by a new made-up word, which only the row's knowledge explains");
}

void SyntheticSlideOptions::declare(OptionSet& set) {
  set.add("slide_width", &slide_width, "The slide's width in pixels of half a micron, rounded up to a multiple of 1024")
      .range(1, 200'000);
  set.add("slide_height", &slide_height,
          "The slide's height in pixels of half a micron, rounded up to a multiple of 1024")
      .range(1, 200'000);
  set.add("tissue_share", &tissue_share, "The fraction of the slide that tissue covers").range(0, 1);
  set.add("density", &density, "The chance that a square of 1024 pixels holds a given kind of structure").range(0, 1);
  set.add("omit", &omit, "A structure to leave out, such as Gland; may be repeated");
}

}  // namespace pathvg::synth
