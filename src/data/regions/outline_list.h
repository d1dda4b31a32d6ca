#pragma once

#include <functional>
#include <map>
#include <set>

#include "data/regions/outlines.h"

namespace pathvg::regions {

/// Gathers the outlines of one file, and counts what its reader passes over. In each call, `labels` is an outline with
/// no shape yet.
class OutlineList {
 public:
  explicit OutlineList(double box_size) : box_size_(box_size) {}

  void add_polygon(Outline labels, std::vector<Ring> rings);
  void add_points(const Outline& labels, const Ring& points);
  /// `what` is a plural, such as "lines".
  void leave_out(const std::string& what) { ++left_out_[what]; }
  [[nodiscard]] size_t size() const { return outlines_.size(); }
  /// Among the outlines from number `first` on, turns those that `is_hole` picks into holes in the others.
  void make_holes(size_t first, const std::function<bool(const Outline&)>& is_hole);
  /// Warns of what was left out.
  std::vector<Outline> finish(const fs::path& path);

 private:
  double box_size_;
  std::vector<Outline> outlines_;
  std::set<std::string> ids_;
  std::map<std::string, size_t> left_out_;
};

[[noreturn]] void refuse_ndpa(const fs::path& path);

/// Takes a FeatureCollection, an array of features or one feature.
void read_geojson_outlines(const fs::path& path, cv::Point origin, OutlineList& list);
void read_xml_outlines(const fs::path& path, OutlineList& list);

}  // namespace pathvg::regions
