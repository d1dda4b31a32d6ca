#include "pathvg/core/fail.h"

#include <algorithm>

namespace pathvg {

std::string list_some(const std::vector<std::string>& items) {
  const size_t shown = std::min<size_t>(items.size(), 10);
  std::string text;
  for (size_t i = 0; i < shown; ++i) text += "\n  " + items[i];
  if (shown < items.size()) text += fmt::format("\n  ... and {} more", items.size() - shown);
  return text;
}

std::string plain_message(const std::exception& error) {
  const std::string message = error.what();
  return message.substr(0, message.find("\nException raised from"));
}

}  // namespace pathvg
