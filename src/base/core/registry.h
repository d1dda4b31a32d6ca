#pragma once

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/core/fail.h"

namespace pathvg {

/// Holds the implementations of one part, such as the backbone, by name. `Kind` has a member `name`. Add kinds before
/// any command runs, for example from a static initialiser; after that, any thread may read.
template <class Kind>
class Registry {
 public:
  Registry(std::string part, std::initializer_list<Kind> built_in) : part_(std::move(part)), kinds_(built_in) {}

  const Kind& add(Kind kind) {
    if (contains(kind.name)) fail("there already is a {} called {}", part_, kind.name);
    return kinds_.emplace_back(std::move(kind));
  }

  [[nodiscard]] bool contains(const std::string& name) const {
    return std::ranges::count(kinds_, name, &Kind::name) > 0;
  }

  [[nodiscard]] const Kind& at(const std::string& name) const {
    if (!contains(name)) refuse("the {} must be one of {}, not \"{}\"", part_, fmt::join(names(), ", "), name);
    return *std::ranges::find(kinds_, name, &Kind::name);
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> list;
    for (const Kind& kind : kinds_) list.push_back(kind.name);
    return list;
  }

 private:
  std::string part_;
  std::deque<Kind> kinds_;
};

}  // namespace pathvg
