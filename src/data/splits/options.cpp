#include "data/splits/options.h"

namespace pathvg::datasets {

void DataOptions::declare(OptionSet& set) {
  set.begin_group("Data");
  // These options are incidental, because data may move: a resumed run compares the rows themselves.
  set.add("data_root", &data_root, "The data set's folder, with its splits and images").incidental();
  set.add("split_root", &split_root, "Folder of the splits, if it is not data_root").incidental();
  set.add("dataset", &dataset,
          "The data set's name in the released code's layout: a subfolder of split_root, and of data_root for images")
      .incidental();
  set.add("image_base", &image_base, "Another folder in which to look for images by their file names").incidental();
  set.add("train_split", &train_split, "Name or path of the training split").incidental();
  set.add("test_split", &test_split,
          "Names or paths of the test splits, with commas; by default those of testA, testB and test that exist")
      .incidental();
  set.add("exhaustive", &exhaustive,
          "Every target in every image is labelled, so a text without a row on an image is absent from it");
  set.add("patients_from_names", &patients_from_names,
          "Images whose names start with one patient's barcode, as in TCGA, are never divided for validation or folds")
      .incidental();
  set.add("folds", &folds,
          "For cross-validation: divide the training split into this many folds, by patient or else by image; 0 does "
          "not")
      .range(0, 1000);
  set.add("fold", &fold, "The fold, counted from 0, that training leaves out and eval scores as the split \"fold\"");
}

void CuttingOptions::declare(OptionSet& set) {
  set.add("mpp", &mpp, "The slide's microns per pixel; 0 reads them from the slide").range(0, 20);
  set.add("magnification", &magnification,
          "The magnification to cut tiles at, such as 20; 0 keeps the slide's own pixels")
      .range(0, 200);
  set.add("tile_size", &tile_size, "Width and height of a tile in pixels").range(32, 8192);
}

}  // namespace pathvg::datasets
