#pragma once

#include <string>

#include "base/core/observer.h"
#include "base/core/options.h"

namespace pathvg::commands {

struct KnowledgeSettings {
  fs::path input_jsonl;
  fs::path output_jsonl;
  fs::path glossary;
  fs::path learn_from;
  std::string endpoint;
  std::string llm;
  fs::path cache;
  int timeout = 120;
  int retries = 6;

  void declare(OptionSet& set);
};

struct KnowledgeResult {
  size_t rows = 0;
  size_t had_knowledge = 0;
  size_t gained_knowledge = 0;
};

/// Copies a split, and adds sentences that explain their terms to the rows that have none.
KnowledgeResult add_knowledge(const KnowledgeSettings& settings, Observer& observer);

}  // namespace pathvg::commands
