#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/slide/cohort.h"
#include "pathvg/core/box.h"

namespace pathvg::ask {

struct Proposals {
  bool has_tissue = true;
  std::vector<ScoredBox> regions = {};     ///< Best first, in level-0 pixels.
  std::vector<std::string> cautions = {};  ///< Reasons to doubt them, as sentences.
};

struct Count {
  std::string sentence;  ///< The count and the area, in words for the executor.
  std::vector<ScoredBox> regions;
};

/// Says where on a slide to look. Several threads may use it at once. Its functions refuse a slide that they cannot
/// read.
class Navigator {
 public:
  virtual ~Navigator() = default;

  /// Ranks regions by how well they match any of the texts.
  [[nodiscard]] virtual Proposals propose(const slide::ListedSlide& slide, const std::vector<std::string>& texts) = 0;
  /// Whether `count` may be called.
  [[nodiscard]] virtual bool can_count() const { return false; }
  [[nodiscard]] virtual Count count(const slide::ListedSlide& /*slide*/, const std::string& /*text*/) { return {}; }
  /// The only texts that it has learnt; empty if they are many, or if it takes any.
  [[nodiscard]] virtual std::vector<std::string> known_texts() const { return {}; }
};

/// Proposes the annotations of a file in their order, whatever the text. `regions` is that file, or a folder with one
/// for each slide.
std::unique_ptr<Navigator> given_regions(const fs::path& regions);

}  // namespace pathvg::ask
