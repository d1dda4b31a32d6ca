#include "apps/search/question.h"

namespace pathvg::search {

std::vector<std::string> distinct_texts(std::span<const std::string> texts) {
  std::vector<std::string> distinct;
  for (const std::string& text : texts) {
    if (std::ranges::count(distinct, text) == 0) distinct.push_back(text);
  }
  return distinct;
}

}  // namespace pathvg::search
