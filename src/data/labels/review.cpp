#include "data/labels/review.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include <map>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/journal.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"

namespace pathvg::datasets {
namespace {

constexpr int review_version = 2;
constexpr size_t longest_review_text = 10'000;

std::string now_in_utc() {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

/// The same for a copy of the slide under any name, and quick for a file of any size.
std::string digest_of_slide(const fs::path& slide) {
  const std::string start = read_start(slide, 1 << 20);
  return sha256(std::to_string(fs::file_size(slide)) + start).substr(0, 16);
}

/// A line of version 1 has no id, which follows from what it does have.
Region proposal_from_json(const Json& json, const Box& bounds) {
  const Json& kind = json.at("kind");
  const Origin origin = kind == "hit" ? Origin::hit : kind == "peek" ? Origin::peek : Origin::inspect;
  Region proposal{{parse_box(json.at("box"), "box")}, json.value("text", ""), 0, json.value("id", ""), origin};
  if (proposal.id.empty())
    proposal.id = regions::id_for(proposal.box, origin == Origin::hit ? proposal.text : regions::class_of(origin),
                                  regions::origin_of(bounds));
  return proposal;
}

std::string review_text(const std::string& typed, const char* name) {
  std::string text = single_spaced(typed);
  if (text.size() > longest_review_text) refuse("the {} is past the limit of {} bytes", name, longest_review_text);
  return text;
}

void refuse_foreign_file(const fs::path& file) {
  const std::string start(trim(strip_bom(read_start(file, 4096))));
  if (start.find("\"version\"") == std::string::npos && !std::string_view("{\"version\"").starts_with(start))
    refuse("{}: was not written by pathvg review; move it away", file.string());
}

}  // namespace

Decision Decision::from_json(const Json& json) try {
  const Json& verdict = json.at("verdict");
  if (verdict != "accepted" && verdict != "rejected")
    refuse("a verdict is accepted or rejected, not {}", excerpt(verdict));
  Decision decision{{{parse_box(json.at("box"), "box")}, review_text(json.value("text", ""), "text")},
                    review_text(json.value("reason", ""), "reason"),
                    std::max(0.0, json.value("seconds", 0.0)),
                    json.value("time", ""),
                    json.value("generated", std::vector<std::string>()),
                    json.value("generated_by", "")};
  decision.verdict = verdict == "accepted" ? Verdict::accepted : Verdict::rejected;
  return decision;
} catch (const Json::exception& error) {
  refuse("is not a decision: {}", error.what());
}

Json Decision::to_json() const {
  Json json = {{"verdict", name_of(verdict)}, {"time", time}, {"seconds", seconds},
               {"box", box_to_json(box)},     {"text", text}, {"reason", reason}};
  if (!generated.empty()) json.update({{"generated", generated}, {"generated_by", generated_by}});
  return json;
}

Review::Review(ProposalFolder folder)
    : folder_(std::move(folder)), slide_digest_(digest_of_slide(folder_.slide)), impression_(folder_.impression) {
  // Two viewings can give the very same region, which needs only one decision.
  std::erase_if(folder_.proposals, [&](const Region& proposal) { return !proposed_.insert(proposal.id).second; });
  if (fs::exists(folder_.folder / regions::review_name)) read_decisions();
}

void Review::replay(const Json& row) {
  if (row.contains("impression")) {
    impression_ = row["impression"];
    return;
  }
  const bool is_undoing = row.at("verdict") == "undone";
  const Region proposal = proposal_from_json(row.at("region"), folder_.bounds);
  if (is_undoing && !decided_.empty() && decided_.back() == proposal.id) note_undoing();
  if (is_undoing) return;
  if (is_of_earlier_run(proposal) && !histories_.contains(proposal.id)) folder_.proposals.push_back(proposal);
  note_decision(proposal, Decision::from_json(row));
}

void Review::read_decisions() {
  const fs::path file = folder_.folder / regions::review_name;
  refuse_foreign_file(file);
  Json newest = review_version;
  size_t of_other_slides = 0;
  // A kill leaves only lines that are no JSON. Any other bad line has been edited, and may hold someone's work.
  std::vector<std::string> bad_lines;
  read_journal(file, [&](const Json& row, size_t line) {
    try {
      newest = std::max(newest, row.at("version"));
      row.at("slide") == slide_digest_ ? replay(row) : static_cast<void>(++of_other_slides);
    } catch (const Json::exception& error) {
      bad_lines.push_back(fmt::format("line {}: {}", line, error.what()));
    } catch (const InputError& error) {
      bad_lines.push_back(fmt::format("line {}: {}", line, error.what()));
    }
  });
  within(file.string(), [&] { check_format_version("review", newest, review_version); });
  if (!bad_lines.empty()) refuse("{}: correct or delete these lines:{}", file.string(), list_some(bad_lines));
  if (of_other_slides > 0)
    log_warning("{}: {} of its lines are about another slide than {}, and are not used", file.string(), of_other_slides,
                folder_.slide.string());
}

const Decision* Review::decision_on(const Region& proposal) const {
  const auto found = histories_.find(proposal.id);
  return found == histories_.end() || found->second.standing.empty() ? nullptr : &found->second.standing.back();
}

const Decision* Review::latest_decision() const {
  return decided_.empty() ? nullptr : &histories_.at(decided_.back()).standing.back();
}

std::vector<Region> Review::ever_accepted(const Region& proposal) const {
  return histories_.contains(proposal.id) ? histories_.at(proposal.id).ever_accepted : std::vector<Region>();
}

void Review::decide(const Region& proposal, Decision decision) {
  if (decision.box.area() == 0 || intersection(decision.box, folder_.bounds) != decision.box)
    refuse("the box must have an area, and lie on the slide");
  if (decision.is_accepted() && proposal.origin == Origin::hit && decision.text.empty())
    refuse("an accepted hit needs a text");
  decision.time = now_in_utc();
  decision.generated.clear();
  decision.generated_by = folder_.drafted_by;
  const auto note_if_draft = [&](const char* name, const std::string& text, const std::string& draft) {
    if (!folder_.drafted_by.empty() && !text.empty() && text == draft) decision.generated.emplace_back(name);
  };
  note_if_draft("text", decision.text, proposal.text);
  note_if_draft("reason", decision.reason, folder_.action_of(proposal).reason);
  append(proposal, decision.to_json());
  note_decision(proposal, std::move(decision));
}

void Review::undo() {
  if (decided_.empty()) refuse("there is no decision to undo");
  append(histories_.at(decided_.back()).proposal, {{"verdict", "undone"}, {"time", now_in_utc()}});
  note_undoing();
}

void Review::set_impression(const std::string& text) {
  std::string impression = review_text(text, "impression");
  if (impression == impression_) return;
  append({{"impression", impression}, {"time", now_in_utc()}});
  impression_ = std::move(impression);
}

void Review::append(const Region& proposal, const Json& entry) const {
  // The rest shows the region even after another run has stopped proposing it.
  Json row = {
      {"region", {{"id", proposal.id}, {"kind", name_of(proposal.origin)}, {"box", box_to_json(proposal.box)}}}};
  if (proposal.origin == Origin::hit) row["region"]["text"] = proposal.text;
  row.update(entry);
  append(row);
}

void Review::append(const Json& entry) const {
  Json row = {{"version", review_version}, {"slide", slide_digest_}};
  row.update(entry);
  // A writer for each line lets the review go on after a failed write, as when a full disk has been cleared.
  JournalWriter journal(folder_.folder / regions::review_name);
  journal.add(row);
  journal.sync();
}

void Review::note_decision(const Region& proposal, Decision decision) {
  decision.id = proposal.id;
  decision.origin = proposal.origin;
  History& history = histories_.try_emplace(proposal.id, History{proposal}).first->second;
  if (decision.is_accepted()) history.ever_accepted.push_back(decision);
  history.standing.push_back(std::move(decision));
  decided_.push_back(proposal.id);
}

void Review::note_undoing() {
  histories_.at(decided_.back()).standing.pop_back();
  decided_.pop_back();
}

}  // namespace pathvg::datasets
