#pragma once

#include "data/objects/namer.h"

namespace pathvg::objects {

inline constexpr const char* clicks_name = "clicks.jsonl";
inline constexpr const char* namer_name = "namer.json";

/// What a reviewer said about a place on a slide.
struct Click {
  enum class Action : uint8_t { name, remove, add };

  Action action = Action::name;
  cv::Point2d place;
  std::string text = {};
  std::string time = {};  ///< In UTC, in a form that sorts as text.
  /// Tells clicks on cells from clicks on glands, if the folder is searched with another model.
  double typical_area = 0;

  /// Needs action, x, y and text.
  static Click from_json(const Json& json);
};

/// A slide's clicks. They are kept in clicks.jsonl, to which lines are only ever added. Each change returns once it is
/// on disk. A click names a place and not an object, so it outlasts a search with another model.
class ClickJournal {
 public:
  /// `slide_digest` is the search's. Lines about another slide are not used.
  ClickJournal(const fs::path& folder, std::string slide_digest);

  /// Those that have not been undone, oldest first.
  [[nodiscard]] const std::vector<Click>& clicks() const { return clicks_; }

  void add(const Click& click);
  void undo();
  /// Gives the clicks so far another text.
  void rename(const std::string& from, const std::string& to);

 private:
  void record(const Json& entry);
  void replay(const Json& row);

  fs::path file_;
  std::string slide_digest_;
  std::vector<Click> clicks_;
};

/// Keeps what a review has learnt, for the checkpoint with that digest; or that it has learnt nothing.
void write_namer(const fs::path& file, const std::optional<Namer>& namer, const std::string& checkpoint_sha256);
/// Nothing if the file is for another checkpoint.
std::optional<Namer> read_namer(const fs::path& file, const std::string& checkpoint_sha256);

}  // namespace pathvg::objects
