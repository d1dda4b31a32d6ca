#include "ml/pipeline/options.h"

namespace pathvg::pipeline {

void InputOptions::declare(OptionSet& set) {
  set.begin_group("Input");
  set.add("imsize", &imsize, "Images are scaled to fit a square of this many pixels; for a ResNet, a multiple of 32")
      .range(32, 4096);
  set.add("max_query_len", &max_query_len, "Tokens kept of each sentence, counting its start and end markers")
      .range(3, 512);
  set.add("knowledge_segments", &knowledge_segments,
          "How many knowledge sentences the model reads after the expression")
      .range(0, 16);
}

void AugmentationOptions::declare(OptionSet& set) {
  set.begin_group("Augmentation");
  set.add("aug_expression", &expression,
          "Draw at random among a row's expressions; false always takes the first, as the released code does");
  set.add("aug_scale", &scale, "Scale each image at random, to between 0.7 and 1 of imsize");
  set.add("aug_crop", &crop, "Crop half of the images at random, but never where the expression names a position");
  set.add("aug_color", &color, "Vary brightness, contrast and saturation");
  set.add("aug_flip", &flip, "Flip images left to right at random, and swap the words left and right to match");
  set.add("aug_translate", &translate, "Place each image at random within the square input");
  set.add("aug_turn", &turn, "Use all eight flips and quarter turns, and rewrite direction words to match");
  set.add("aug_window", &window,
          "For dense: the fraction of rows of which only a random window is shown, about half of them without the "
          "target, which teaches the confidence")
      .range(0, 1);
  set.add("aug_surround", &surround,
          "Fill the area around an aug_window with glass or other tissue, as in a slide's tiles");
  set.add("aug_stain", &stain, "Vary the optical density of red, green and blue by up to this fraction each")
      .range(0, 0.9);
  set.add("aug_jitter", &jitter,
          "For dense: the fraction of images that are zoomed and shifted at random, with glass where they end; never "
          "where the expression names a position")
      .range(0, 1);
  set.add("texts_per_image", &texts_per_image,
          "For dense: ask each image up to this many texts in one pass: its other rows', and with exhaustive also "
          "those that it lacks")
      .range(1, 64);
}

}  // namespace pathvg::pipeline
