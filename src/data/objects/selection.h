#pragma once

#include <map>

#include "base/geometry/shape_index.h"
#include "data/objects/sentence.h"

namespace pathvg::objects {

/// Applies sentences to what was found on a slide. One thread may use it at a time.
class Selector {
 public:
  /// `outlines` are those of --region. All must outlive the selector. `mpp` is 0 where unknown.
  Selector(const Findings& findings, std::span<const Region> outlines, double mpp)
      : findings_(&findings), outlines_(outlines), mpp_(mpp) {}

  /// The numbers of the objects that the sentence keeps, in rising order.
  std::vector<size_t> select(const Sentence& sentence);

  /// Calls `visit` with each object and each outline that is called so.
  void for_each_shape(const std::string& name, const std::function<void(const Shape&)>& visit) const;

  /// The number of the piece of tissue in which an object's centroid lies.
  std::optional<size_t> parent_of(size_t object);

 private:
  /// The outlines are numbered after the objects. Without a name, it is the index of all tissue.
  ShapeIndex& index_of(const std::string& name);
  [[nodiscard]] std::vector<size_t> numbers_called(const std::string& name) const;
  [[nodiscard]] std::vector<Shape> outlines_called(const std::string& name) const;
  bool holds(const Clause& clause, size_t number);

  const Findings* findings_;
  std::span<const Region> outlines_;
  double mpp_;
  std::map<std::string, ShapeIndex> indices_;
};

}  // namespace pathvg::objects
