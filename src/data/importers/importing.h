#pragma once

#include <array>
#include <set>
#include <span>
#include <string>

#include "data/importers/foreign_boxes.h"
#include "data/splits/options.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

/// Where another tool's annotations are, and how they become a set's splits.
struct ImportOptions {
  fs::path coco;
  fs::path csv;
  fs::path voc;
  fs::path yolo;
  fs::path masks;
  std::vector<std::string> slide;
  std::vector<std::string> normal;
  fs::path output_dir;
  fs::path image_base;
  std::string text;
  std::vector<std::string> tissue;
  std::string text_key;
  std::string group_key;
  std::string group_pattern;
  fs::path phrases;
  double box_size = 0;
  BoxFormat box_format = BoxFormat::automatic;
  bool crowds = false;
  bool own_splits = true;
  fs::path annotations;
  fs::path found;
  fs::path review;
  fs::path viewing;
  bool reviewed = false;
  int normal_tiles = 100;
  double val_share = 0.1;
  double test_share = 0.2;
  int seed = 0;
  bool skip_invalid = false;
  CuttingOptions cutting;

  /// Whether `tissue` names the text.
  [[nodiscard]] bool is_tissue(const std::string& class_text) const;
};

/// Reads the rows of a COCO, CSV, VOC or YOLO set, or of a folder of masks. The images are not copied: their paths are
/// made relative to the output folder.
Split import_boxes(const ImportOptions& options);

/// Cuts tiles around the slides' annotations into `tile_folder`, and gives their rows. Every slide is planned
/// before any tile is written, so that a bad annotation leaves nothing behind. `earlier` has the rows
/// that the set already holds. A slide among them keeps its tiles and targets, and the result has all its rows anew.
Split import_slides(const ImportOptions& options, const fs::path& tile_folder, std::span<const Annotation> earlier);

/// Refuses a split without rows, and one with bad rows unless they are to be skipped.
void refuse_or_skip_bad_rows(const Split& split, bool skip_invalid);

/// Sets each row's group from the pattern's match in its name: the first capture group, or else the whole match.
void group_by_pattern(Split& split, const std::string& pattern, std::string (*name_of)(const Annotation&));

/// Texts that repeat, or a handful of them, are names of classes, and an image without one's row lacks that class.
/// Texts that each describe one region say nothing about the other images.
bool names_classes(const std::set<std::string>& texts, size_t targets);

}  // namespace pathvg::datasets
