#include "base/core/fail.h"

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
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  // These are the words of the standard library, of LibTorch and of OpenCV.
  if (says("std::bad_alloc") || says("can't allocate memory") || says("Insufficient memory"))
    return "out of memory; lower --batch_size or --imsize, or give the program more";
  return message.substr(0, std::min(message.find("\nException raised from"), message.find("\nframe #")));
}

}  // namespace pathvg
