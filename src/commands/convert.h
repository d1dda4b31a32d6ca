#pragma once

#include "base/core/observer.h"
#include "base/core/options.h"

namespace pathvg::commands {

struct ConvertSettings {
  fs::path input_jsonl;
  fs::path output_pth;
  fs::path image_base;
  fs::path knowledge_from;
  bool skip_invalid = false;

  void declare(OptionSet& set);
};

struct ConvertResult {
  size_t rows = 0;
  size_t rows_with_knowledge = 0;
  size_t rows_matched = 0;  ///< That were found in the knowledge_from split.
};

/// Writes a JSONL split as a .pth split of the released code.
ConvertResult convert_split(const ConvertSettings& settings, Observer& observer);

}  // namespace pathvg::commands
