#pragma once

#include "apps/viewing/actions.h"
#include "base/core/fail.h"
#include "data/regions/viewing_record.h"
#include "support/files.h"

// Every log in these tests is synthetic: it is written from the format's description, and not by a viewer.

namespace pathvg {

/// A view on a canvas of 1200 by 800 screen pixels.
struct Look {
  int x;  ///< Of its centre, as y is.
  int y;
  int downsample;
  int milliseconds;

  [[nodiscard]] int width() const { return 1200 * downsample; }
  [[nodiscard]] int height() const { return 800 * downsample; }
  [[nodiscard]] int left() const { return x - width() / 2; }
  [[nodiscard]] int top() const { return y - height() / 2; }
};

using Looks = std::vector<Look>;

/// The header, then a line for each look, and a last one that ends the viewing.
inline std::string log_of(const Looks& looks, std::string text,
                          const std::function<std::string(int, const Look&)>& line) {
  int time = 0;
  for (const Look& look : looks) {
    text += line(time, look);
    time += look.milliseconds;
  }
  return text + line(time, looks.back());
}

inline std::string table_of(const Looks& looks) {
  return log_of(looks, "time,x,y,width,height,downsample\n", [](int time, const Look& look) {
    return fmt::format("{},{},{},{},{},{}\n", time / 1000.0, look.left(), look.top(), look.width(), look.height(),
                       look.downsample);
  });
}

class ViewingTest : public testing::Test {
 protected:
  /// Refuses with the first failure, if there is one.
  [[nodiscard]] std::vector<viewing::ViewedSlide> slides_in(const fs::path& source) const {
    auto [recordings, failures] = viewing::read_logs({source});
    auto slides = viewing::gather_by_slide(std::move(recordings), given, failures);
    if (!failures.empty()) refuse("{}", failures[0]);
    return slides;
  }

  /// Each action as "kind box power start seconds".
  [[nodiscard]] std::vector<std::string> actions_in(const fs::path& source, size_t slide = 0) const {
    std::vector<std::string> lines;
    for (const regions::Action& action : viewing::find_actions(slides_in(source).at(slide), rules)) {
      const Json json = regions::action_to_json(action, "");
      lines.push_back(fmt::format("{} {} {}x {} {}", name_of(action.origin), json["box"].dump(), action.magnification,
                                  json["start"].get<double>(), json["seconds"].get<double>()));
    }
    return lines;
  }

  [[nodiscard]] std::vector<std::string> actions_of(const std::string& log) const {
    return actions_in(scratch.write("a.log", log));
  }
  [[nodiscard]] std::vector<std::string> actions_of(const Looks& looks) const { return actions_of(table_of(looks)); }
  [[nodiscard]] std::string refusal_of(const std::string& log) const {
    return refusal([&] { std::ignore = actions_of(log); });
  }

  Scratch scratch;
  viewing::GivenFacts given{.size = {80'000, 60'000}, .objective = 40};
  viewing::ActionRules rules;
};

}  // namespace pathvg
