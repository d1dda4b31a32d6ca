#pragma once

#include "base/geometry/affine.h"
#include "base/geometry/patch.h"
#include "base/image/image.h"
#include "data/objects/object.h"

namespace pathvg::objects {

// From the network's maps to objects. Tiles overlap, but each pixel lies in the core of just one, and that tile says
// whose it is. What touches a core's edge is a piece, until it is joined with the pieces beyond. So no pixel has two
// owners, and no object is too large. Pixels here are the model's, counted from the slide's scanned corner.

/// What the network says of one tile.
struct TileMaps {
  cv::Rect window;  ///< What all the maps cover.
  cv::Rect core;
  cv::Rect slide;
  image::Image pixels = {};
  // These four are empty in a model without objects.
  cv::Mat1b foreground = {};           ///< The probability of lying in an object, out of 255.
  cv::Mat1b depth = {};                ///< 255 in an object's middle, and 0 on its outline.
  cv::Mat names = {};                  ///< A logit for each class of objects, on a coarser grid.
  std::vector<cv::Mat> features = {};  ///< Each on a grid of its own.
  // These two are empty in a model without tissue.
  cv::Mat1b tissue = {};  ///< 0 for glass, or else a class of tissue, counted from 1.
  cv::Mat1b tissue_score = {};
};

/// A pixel's edge on the edge of a core.
struct Contact {
  int twice_x = 0;  ///< Of the edge's middle.
  int twice_y = 0;
  int goes_on = 0;  ///< 1 if this tile saw the same object on the other side.
};

struct Piece {
  Patch pixels;
  int tissue = 0;  ///< As in TileMaps; 0 for a piece of an object.
  /// Means over the pixels: the score, three optical densities and, for an object, the logits and the features.
  std::vector<float> means = {};
  std::vector<Contact> contacts = {};
};

/// What is too small or too doubtful to be reported. Areas are in the model's pixels.
struct Limits {
  double least_area = 4;
  double least_score = 0.5;
  double least_tissue_area = 64;
  double least_dip = 0.2;  ///< Two peaks are two objects if the depth falls by this much between them.
};

/// How pieces become objects on one slide.
struct Assembly {
  Limits limits;
  int object_classes = 0;  ///< The classes of tissue come after these.
  bool gives_points = false;
  Affine to_slide;
  Box bounds;
  double mpp = 0;  ///< The slide's; 0 where unknown.
};

struct FoundTile {
  std::vector<Object> objects = {};
  std::vector<Piece> pieces = {};
};

FoundTile decode_tile(const TileMaps& maps, const Assembly& assembly);

/// The objects of all tiles, and then those that their pieces make.
std::vector<Object> gather_tiles(std::map<size_t, FoundTile> tiles, const Assembly& assembly);

}  // namespace pathvg::objects
