#include "pathvg/datasets/options.h"

namespace pathvg {

void DataOptions::declare(OptionSet& set) {
  set.begin_group("Data");
  // Incidental, because data may move: a resumed run compares the rows themselves.
  set.add("data_root", &data_root, "Folder of the splits and images").incidental();
  set.add("split_root", &split_root, "Folder of the splits, if it is not data_root").incidental();
  set.add("dataset", &dataset, "Subfolder of split_root, and of data_root for images").incidental();
  set.add("image_base", &image_base, "Folder in which to look for images by base name").incidental();
  set.add("train_split", &train_split, "Name or path of the training split").incidental();
  set.add("test_split", &test_split, "Names or paths, with commas; if empty, those of testA, testB and test that exist")
      .incidental();
}

void InputOptions::declare(OptionSet& set) {
  set.begin_group("Input");
  set.add("imsize", &imsize, "Side of the square canvas, a multiple of 32").range(32, 4096);
  set.add("max_query_len", &max_query_len, "Tokens kept of each sentence, with [CLS] and [SEP]").range(3, 512);
  set.add("knowledge_segments", &knowledge_segments, "Knowledge sentences read after the expression").range(0, 16);
}

void AugmentationOptions::declare(OptionSet& set) {
  set.begin_group("Augmentation");
  set.add("aug_expression", &expression, "Draw among a row's expressions; false trains on the first, as published");
  set.add("aug_scale", &scale, "Scale the long side to between 0.7 and 1 of the canvas");
  set.add("aug_crop", &crop, "Crop half of the rows whose expression names no position");
  set.add("aug_color", &color, "Vary brightness, contrast and saturation");
  set.add("aug_flip", &flip, "Flip left to right, with the words for left and right");
  set.add("aug_translate", &translate, "Place the image anywhere on the canvas");
  set.add("aug_turn", &turn, "All eight flips and turns, with the expression's directions rewritten");
  set.add("aug_window", &window,
          "dense: share of rows seen through a window, about half of them without their target, which trains the "
          "confidence")
      .range(0, 1);
  set.add("aug_surround", &surround, "Put glass or other tissue around that window, as searching slides needs");
}

void SynthesisOptions::declare(OptionSet& set) {
  set.begin_group("Synthetic tissue");
  set.add("train_images", &train_images, "Images in the training split").range(1, 1'000'000);
  set.add("test_images", &test_images, "Images in each of val, testA and testB").range(1, 1'000'000);
  set.add("image_size", &image_size, "Side of an image in pixels").range(64, 4096);
  set.add("seed", &seed, "The same seed draws the same set");
  set.add("stain", &stain, "Colours").choices({"he", "ihc"});
  set.add("coined_terms", &coined_terms,
          "Name each structure by a new made-up word, which only the row's knowledge explains");
}

}  // namespace pathvg
