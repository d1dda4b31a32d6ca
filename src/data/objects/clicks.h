#pragma once

#include <map>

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

  /// Reads action, x, y and text.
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

/// The first of the findings' models that has objects, which is the one that clicks teach; -1 if there is none.
int clicked_model(std::span<const ObjectClass> classes);

/// For each place, the number of that model's object which holds it, or else of the nearest whose centroid is within
/// `reach` pixels.
std::vector<std::optional<size_t>> objects_at(std::span<const cv::Point2d> places, const Findings& findings,
                                              double reach);

/// What the clicks come to, once the later ones have overruled the earlier.
struct Corrections {
  Corrections() = default;
  /// `mpp` is 0 where unknown.
  Corrections(std::span<const Click> clicks, const Findings& findings, double mpp);

  /// Names, adds and marks as rejected. The findings are those that it was made for, perhaps renamed since.
  void apply(Findings& findings, double mpp) const;

  std::map<size_t, std::string> names;  ///< By the objects' numbers. An empty name removes the object.
  std::vector<Click> added;
};

/// How far from a centroid, in pixels, a click still means that object.
inline double click_reach(double mpp) { return mpp > 0 ? 4 / mpp : 8; }

/// Keeps what a review has learnt, for the checkpoint with that digest; or that it has learnt nothing.
void write_namer(const fs::path& file, const std::optional<Namer>& namer, const std::string& checkpoint_sha256);
/// Nothing if the file is for another checkpoint.
std::optional<Namer> read_namer(const fs::path& file, const std::string& checkpoint_sha256);

}  // namespace pathvg::objects
