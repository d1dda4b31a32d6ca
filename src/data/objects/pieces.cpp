#include "data/objects/pieces.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>

#include "base/core/disjoint_sets.h"
#include "base/geometry/polygons.h"
#include "base/geometry/tracing.h"
#include "base/image/stains.h"
#include "data/objects/watershed.h"

namespace pathvg::objects {
namespace {

constexpr size_t first_logit = 4;

/// Appends the mean of each channel of a coarse map. `pixels` are counted from the window's corner.
void append_means(const cv::Mat& map, int window_width, const Patch& pixels, std::vector<float>& means) {
  const int stride = window_width / map.cols;
  const int channels = map.channels();
  const auto share = static_cast<float>(1 / area_of(pixels));
  means.resize(means.size() + channels);
  float* sums = &means[means.size() - channels];
  for (const auto& [y, x1, x2] : pixels) {
    for (int column = x1 / stride; column * stride < x2; ++column) {
      const float weight =
          share * static_cast<float>(std::min(x2, (column + 1) * stride) - std::max(x1, column * stride));
      const auto* values = map.ptr<float>(y / stride, column);
      for (int channel = 0; channel < channels; ++channel) sums[channel] += weight * values[channel];
    }
  }
}

std::vector<float> means_over(const Patch& pixels, const TileMaps& maps, bool is_tissue) {
  const cv::Mat1b& scores = is_tissue ? maps.tissue_score : maps.foreground;
  const float* density = image::density_table()[0];
  cv::Vec4d sums;
  for (const auto& [y, x1, x2] : pixels) {
    for (int x = x1; x < x2; ++x) {
      const cv::Vec3b colour = maps.pixels(y, x);
      sums += cv::Vec4d(scores(y, x) / 255.0, density[colour[0]], density[colour[1]], density[colour[2]]);
    }
  }
  const cv::Vec4f mean = sums / area_of(pixels);
  std::vector<float> means(mean.val, mean.val + first_logit);
  if (is_tissue) return means;
  append_means(maps.names, maps.window.width, pixels, means);
  for (const cv::Mat& map : maps.features) append_means(map, maps.window.width, pixels, means);
  return means;
}

/// The contacts of each label.
std::map<int, std::vector<Contact>> contacts_of(const cv::Mat1i& labels, const TileMaps& maps) {
  std::map<int, std::vector<Contact>> contacts;
  const auto look = [&](cv::Point inner, cv::Point outwards) {
    const cv::Point outer = inner + outwards;
    const int label = labels(inner - maps.window.tl());
    if (label != 0 && maps.slide.contains(outer))
      contacts[label].push_back(
          {inner.x + outer.x, inner.y + outer.y, labels(outer - maps.window.tl()) == label ? 1 : 0});
  };
  const cv::Rect& core = maps.core;
  for (int x = core.x; x < core.br().x; ++x) {
    look({x, core.y}, {0, -1});
    look({x, core.br().y - 1}, {0, 1});
  }
  for (int y = core.y; y < core.br().y; ++y) {
    look({core.x, y}, {-1, 0});
    look({core.br().x - 1, y}, {1, 0});
  }
  return contacts;
}

void shift(Patch& pixels, cv::Point by) {
  for (Run& run : pixels) run = {run.y + by.y, run.x1 + by.x, run.x2 + by.x};
}

Object object_with(const std::vector<float>& means, int tissue, const Assembly& assembly) {
  Object object{.score = means[0], .class_number = assembly.object_classes + tissue - 1};
  const cv::Vec3f stains = image::unmixed({means[1], means[2], means[3]});
  std::copy_n(stains.val, 3, &object.measurements[hematoxylin]);
  if (tissue > 0) return object;
  const auto logits = std::span(means).subspan(first_logit, assembly.object_classes);
  object.class_number = static_cast<int>(std::ranges::max_element(logits) - logits.begin());
  const auto features = std::span(means).subspan(first_logit + logits.size());
  object.features.resize(features.size());
  // Features are never below 0 and seldom large, so their roots use a byte's range well.
  std::ranges::transform(features, object.features.begin(), [](float value) {
    return static_cast<char>(cv::saturate_cast<uint8_t>(64 * std::sqrt(value)));
  });
  return object;
}

void add_objects(const Piece& whole, const Assembly& assembly, std::vector<Object>& objects) {
  const Limits& limits = assembly.limits;
  const bool is_tissue = whole.tissue > 0;
  if (!is_tissue && whole.means[0] < limits.least_score) return;
  // A hole under the least area can hold nothing that is reported, so filling it covers nothing.
  const std::vector<Shape> traced = outlines_of(whole.pixels, is_tissue ? limits.least_tissue_area : limits.least_area);
  if (traced.empty()) return;
  std::vector<Shape> shapes{warp(traced[0], assembly.to_slide)};
  // The model's last pixel may reach past the slide's.
  if (const Shape slide{assembly.bounds}; intersection(shapes[0].box, slide.box) != shapes[0].box)
    shapes = parts_within(shapes[0], {&slide, 1});
  if (!is_tissue && shapes.size() > 1) shapes.resize(1);
  for (Shape& shape : shapes) {
    if (is_tissue) {
      shape.kind = Kind::tissue;
    } else if (assembly.gives_points) {
      shape = Shape::point(cv::Point2d(cv::Point(16 * shape.centroid())) / 16);
    }
    objects.emplace_back(object_with(whole.means, whole.tissue, assembly)).set_shape(shape, assembly.mpp);
  }
}

void add_pieces(const cv::Mat1i& labels, int tissue, const TileMaps& maps, const Assembly& assembly, FoundTile& found) {
  std::map<int, std::vector<Contact>> contacts = contacts_of(labels, maps);
  for (auto& [label, pixels] : patches_of(labels(maps.core - maps.window.tl()))) {
    shift(pixels, maps.core.tl() - maps.window.tl());
    std::vector<float> means = means_over(pixels, maps, tissue > 0);
    shift(pixels, maps.window.tl());
    Piece piece{std::move(pixels), tissue, std::move(means), std::move(contacts[label])};
    piece.contacts.empty() ? add_objects(piece, assembly, found.objects) : found.pieces.push_back(std::move(piece));
  }
}

/// Two pieces of tissue of one class are one wherever they touch. Two of objects are one if, along most of their
/// contact, the tiles saw them go on.
DisjointSets match_pieces(const std::vector<Piece>& pieces) {
  std::vector<std::tuple<int, int, int, size_t, int>> edges;
  for (size_t number = 0; number < pieces.size(); ++number) {
    for (const auto& [x, y, goes_on] : pieces[number].contacts)
      edges.emplace_back(pieces[number].tissue, x, y, number, goes_on);
  }
  std::ranges::sort(edges);
  std::map<std::pair<size_t, size_t>, int> votes;
  for (size_t i = 1; i < edges.size(); ++i) {
    const auto [tissue, x, y, piece, goes_on] = edges[i - 1];
    const auto [next_tissue, next_x, next_y, next_piece, next_goes_on] = edges[i];
    if (std::tie(tissue, x, y) == std::tie(next_tissue, next_x, next_y))
      votes[{piece, next_piece}] += tissue > 0 ? 1 : goes_on + next_goes_on - 1;
  }
  DisjointSets wholes(pieces.size());
  for (const auto& [pair, balance] : votes) {
    if (balance >= 0) wholes.join(pair.first, pair.second);
  }
  return wholes;
}

std::vector<Object> join_pieces(std::vector<Piece> pieces, const Assembly& assembly) {
  DisjointSets wholes = match_pieces(pieces);
  std::map<size_t, std::vector<size_t>> members;
  for (size_t number = 0; number < pieces.size(); ++number) members[wholes.find(number)].push_back(number);
  std::vector<Object> objects;
  for (const auto& [first, numbers] : members) {
    Piece whole{{}, pieces[first].tissue, std::vector<float>(pieces[first].means.size())};
    for (const size_t number : numbers) {
      const Piece piece = std::move(pieces[number]);
      cv::scaleAdd(piece.means, area_of(piece.pixels), whole.means, whole.means);
      whole.pixels.insert(whole.pixels.end(), piece.pixels.begin(), piece.pixels.end());
    }
    whole.pixels = merged(std::move(whole.pixels));
    cv::divide(whole.means, area_of(whole.pixels), whole.means);
    add_objects(whole, assembly, objects);
  }
  return objects;
}

}  // namespace

FoundTile decode_tile(const TileMaps& maps, const Assembly& assembly) {
  FoundTile found;
  const cv::Rect on_slide = (maps.window & maps.slide) - maps.window.tl();
  if (!maps.foreground.empty()) {
    cv::Mat1b depth = cv::Mat1b::zeros(maps.window.size());
    cv::Mat1b(cv::max(maps.depth(on_slide), 1)).copyTo(depth(on_slide), maps.foreground(on_slide) > 127);
    add_pieces(separate_objects(depth, cvRound(255 * assembly.limits.least_dip)), 0, maps, assembly, found);
  }
  double classes = 0;
  if (!maps.tissue.empty()) cv::minMaxLoc(maps.tissue, nullptr, &classes);
  for (int tissue = 1; tissue <= classes; ++tissue) {
    const cv::Rect core = maps.core - maps.window.tl();
    cv::Mat1i labels = cv::Mat1i::zeros(maps.window.size());
    cv::Mat1i in_core;
    cv::connectedComponents(maps.tissue(core) == tissue, in_core, /*connectivity=*/4);
    in_core.copyTo(labels(core));
    add_pieces(labels, tissue, maps, assembly, found);
  }
  return found;
}

std::vector<Object> gather_tiles(std::map<size_t, FoundTile> tiles, const Assembly& assembly) {
  std::vector<Piece> pieces;
  size_t count = 0;
  for (auto& [number, tile] : tiles) {
    std::vector<Piece> own = std::move(tile.pieces);
    std::ranges::move(own, std::back_inserter(pieces));
    count += tile.objects.size();
  }
  std::vector<Object> joined = join_pieces(std::move(pieces), assembly);
  std::vector<Object> objects;
  objects.reserve(count + joined.size());
  for (; !tiles.empty(); tiles.erase(tiles.begin()))
    std::ranges::move(tiles.begin()->second.objects, std::back_inserter(objects));
  std::ranges::move(joined, std::back_inserter(objects));
  return objects;
}

}  // namespace pathvg::objects
