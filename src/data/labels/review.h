#pragma once

#include "base/core/json.h"
#include "data/labels/proposals.h"
#include "data/regions/geojson.h"

namespace pathvg::datasets {

inline constexpr const char* review_file = "review.jsonl";

/// A person's verdict on a proposal, with the box and the texts as they left them.
struct Decision {
  bool is_accepted = false;
  Box box;
  std::string text = {};
  std::string reason = {};
  double seconds = 0;                       ///< For how long the region was shown.
  std::string time = {};                    ///< In UTC, in a form that sorts as text.
  std::vector<std::string> generated = {};  ///< The names of the texts that are a model's drafts, unchanged.
  std::string generated_by = {};

  /// Reads a verdict, a box, the texts and the seconds. Refuses any that a decision cannot have.
  static Decision from_json(const Json& json);
  [[nodiscard]] Json to_json() const;
};

/// A slide's proposals, and the decisions on them. Those are kept in review.jsonl, to which lines are only ever added.
/// A decision names its region by kind, box and a hit's text, so it outlasts another run of search or viewing.
class Review {
 public:
  /// A decided region that the folder no longer proposes is added to its proposals, so that no one's work is lost.
  explicit Review(ProposalFolder folder);

  [[nodiscard]] const ProposalFolder& folder() const { return folder_; }
  [[nodiscard]] const std::vector<Proposal>& proposals() const { return folder_.proposals; }
  /// The standing decision on a proposal; null if there is none.
  [[nodiscard]] const Decision* decision_on(size_t proposal) const;
  /// The proposal whose decision undo() would take back.
  [[nodiscard]] std::optional<size_t> last_decided() const;
  /// The reviewer's words about the whole slide, or else the draft.
  [[nodiscard]] const std::string& impression() const { return impression_; }
  /// Every box and text with which a proposal was ever accepted, also those that were undone or changed later.
  [[nodiscard]] const std::vector<regions::Region>& ever_accepted(size_t proposal) const {
    return ever_accepted_[proposal];
  }

  /// Returns once the decision is on disk. Its time and what is generated in it are filled in here.
  void decide(size_t proposal, Decision decision);
  /// Takes back the latest standing decision, so that any earlier one on that region stands again.
  void undo();
  /// Returns once the text is on disk.
  void set_impression(const std::string& text);

 private:
  void read_decisions();
  void append(const Json& entry) const;
  void append(size_t proposal, const Json& entry) const;
  void note_decision(size_t proposal, Decision decision);
  void note_undoing();

  ProposalFolder folder_;
  std::string slide_digest_;
  std::vector<std::vector<Decision>> decisions_;  // For each proposal, oldest first.
  std::vector<size_t> decided_;                   // The proposal of each of those decisions, oldest first.
  std::vector<std::vector<regions::Region>> ever_accepted_;
  std::string impression_;
};

}  // namespace pathvg::datasets
