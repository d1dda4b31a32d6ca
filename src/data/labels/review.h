#pragma once

#include <set>

#include "base/core/json.h"
#include "data/labels/proposals.h"
#include "data/regions/region_folder.h"

namespace pathvg::datasets {

/// A proposal as a person left it: with their verdict, box and text, and with its own id and origin.
struct Decision : Region {
  std::string reason = {};
  double seconds = 0;                       ///< For how long the region was shown.
  std::string time = {};                    ///< In UTC, in a form that sorts as text.
  std::vector<std::string> generated = {};  ///< The names of the texts that are a model's drafts, unchanged.
  std::string generated_by = {};

  [[nodiscard]] bool is_accepted() const { return verdict == Verdict::accepted; }
  /// Reads a verdict, a box, the texts and the seconds. Refuses any that a decision cannot have.
  static Decision from_json(const Json& json);
  [[nodiscard]] Json to_json() const;
};

/// A slide's proposals, and the decisions on them. Those are kept in review.jsonl, to which lines are only ever added.
/// A decision names its region by its id, which another run of search or viewing gives to the same region.
class Review {
 public:
  /// A decided region that the folder no longer proposes is added to its proposals, so that no one's work is lost.
  explicit Review(ProposalFolder folder);

  [[nodiscard]] const ProposalFolder& folder() const { return folder_; }
  [[nodiscard]] const std::vector<Region>& proposals() const { return folder_.proposals; }
  /// Whether the proposal is only among them because it was decided.
  [[nodiscard]] bool is_of_earlier_run(const Region& proposal) const { return !proposed_.contains(proposal.id); }
  /// The standing decision on a proposal; null if there is none.
  [[nodiscard]] const Decision* decision_on(const Region& proposal) const;
  /// The decision that undo() would take back; null if there is none.
  [[nodiscard]] const Decision* latest_decision() const;
  /// Every form in which a proposal was ever accepted, also those that were undone or changed later.
  [[nodiscard]] std::vector<Region> ever_accepted(const Region& proposal) const;
  /// The reviewer's words about the whole slide, or else the draft.
  [[nodiscard]] const std::string& impression() const { return impression_; }

  /// Returns once the decision is on disk. Its time and what is generated in it are filled in here.
  void decide(const Region& proposal, Decision decision);
  /// Takes back the latest standing decision, so that any earlier one on that region stands again.
  void undo();
  /// Returns once the text is on disk.
  void set_impression(const std::string& text);

 private:
  struct History {
    Region proposal;
    std::vector<Decision> standing = {};  ///< Oldest first.
    std::vector<Region> ever_accepted = {};
  };

  void read_decisions();
  void replay(const Json& row);
  void append(const Json& entry) const;
  void append(const Region& proposal, const Json& entry) const;
  void note_decision(const Region& proposal, Decision decision);
  void note_undoing();

  ProposalFolder folder_;
  std::string slide_digest_;
  std::set<std::string> proposed_;
  std::map<std::string, History> histories_;  // By id, like the rest.
  std::vector<std::string> decided_;          // The proposal of each standing decision, oldest first.
  std::string impression_;
};

}  // namespace pathvg::datasets
