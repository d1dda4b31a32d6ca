#pragma once

#include "apps/search/options.h"
#include "apps/search/question.h"
#include "base/text/trained_texts.h"
#include "ml/dist/group.h"

namespace pathvg::search {

/// A dense model or a CLIP-shaped encoder that has been loaded, and can be asked for any texts.
struct SearchModel {
  std::function<Question(std::span<const std::string> texts, const SearchOptions& options)> question;
  std::string name;
  std::string digest;  ///< Of its weights.
  text::TrainedTexts trained_texts = {};

  /// Tells the stored features of this model from those of any other.
  [[nodiscard]] std::string features_key(const Question& asked) const;
};

struct SearchModelSource {
  fs::path checkpoint;
  std::string encoder;  ///< It is used if it is not empty.
  int imsize = 0;
  int batch_size = 0;
};

SearchModel load_search_model(const SearchModelSource& source, const device::Runtime& runtime,
                              const dist::Group& group);

}  // namespace pathvg::search
