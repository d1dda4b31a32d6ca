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

constexpr int review_version = 1;
constexpr size_t longest_review_text = 10'000;

std::string now_in_utc() {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

/// The same for a copy of the slide under any name, and quick for a file of any size.
std::string digest_of_slide(const fs::path& slide) {
  const std::string start = read_start(slide, 1 << 20);
  return sha256(std::to_string(fs::file_size(slide)) + start).substr(0, 16);
}

Json identity_of(const Proposal& proposal) {
  Json json = {{"kind", proposal.kind}, {"box", box_to_json(proposal.box)}};
  if (proposal.is_hit()) json["text"] = proposal.text;
  return json;
}

Proposal proposal_from_json(const Json& json) {
  return {json.at("kind"), parse_box(json.at("box"), "box"), json.value("text", "")};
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
  Decision decision{.is_accepted = verdict == "accepted",
                    .box = parse_box(json.at("box"), "box"),
                    .text = review_text(json.value("text", ""), "text"),
                    .reason = review_text(json.value("reason", ""), "reason"),
                    .seconds = std::max(0.0, json.value("seconds", 0.0)),
                    .time = json.value("time", ""),
                    .generated = json.value("generated", std::vector<std::string>()),
                    .generated_by = json.value("generated_by", "")};
  return decision;
} catch (const Json::exception& error) {
  refuse("is not a decision: {}", error.what());
}

Json Decision::to_json() const {
  Json json = {{"verdict", is_accepted ? "accepted" : "rejected"},
               {"time", time},
               {"seconds", seconds},
               {"box", box_to_json(box)},
               {"text", text},
               {"reason", reason}};
  if (!generated.empty()) json.update({{"generated", generated}, {"generated_by", generated_by}});
  return json;
}

Review::Review(ProposalFolder folder)
    : folder_(std::move(folder)), slide_digest_(digest_of_slide(folder_.slide)), impression_(folder_.impression) {
  read_decisions();
}

void Review::read_decisions() {
  // Two viewings can give the very same region, which needs only one decision.
  std::map<std::string, size_t> index_of;
  const auto index_for = [&](Proposal proposal) {
    const auto [entry, is_new] = index_of.try_emplace(identity_of(proposal).dump(), folder_.proposals.size());
    if (is_new) folder_.proposals.push_back(std::move(proposal));
    decisions_.resize(folder_.proposals.size());
    ever_accepted_.resize(folder_.proposals.size());
    return entry->second;
  };
  for (Proposal& proposal : std::exchange(folder_.proposals, {})) index_for(std::move(proposal));
  const fs::path file = folder_.folder / review_file;
  if (!fs::exists(file)) return;
  refuse_foreign_file(file);
  Json newest = review_version;
  size_t of_other_slides = 0;
  const auto replay = [&](const Json& row) {
    newest = std::max(newest, row.at("version"));
    if (row.at("slide") != slide_digest_) {
      ++of_other_slides;
    } else if (row.contains("impression")) {
      impression_ = row["impression"];
    } else if (row.at("verdict") != "undone") {
      Decision decision = Decision::from_json(row);
      note_decision(index_for(proposal_from_json(row.at("region"))), std::move(decision));
    } else if (!decided_.empty() && identity_of(proposals()[decided_.back()]) == row.at("region")) {
      note_undoing();
    }
  };
  // A kill leaves only lines that are no JSON. Any other bad line has been edited, and may hold someone's work.
  std::vector<std::string> bad_lines;
  read_journal(file, [&](const Json& row, size_t line) {
    try {
      replay(row);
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

const Decision* Review::decision_on(size_t proposal) const {
  return decisions_[proposal].empty() ? nullptr : &decisions_[proposal].back();
}

std::optional<size_t> Review::last_decided() const {
  return decided_.empty() ? std::nullopt : std::optional(decided_.back());
}

void Review::decide(size_t proposal, Decision decision) {
  const Proposal& proposed = proposals()[proposal];
  if (decision.box.area() == 0 || intersection(decision.box, folder_.bounds) != decision.box)
    refuse("the box must have an area, and lie on the slide");
  if (decision.is_accepted && proposed.is_hit() && decision.text.empty()) refuse("an accepted hit needs a text");
  decision.time = now_in_utc();
  decision.generated.clear();
  decision.generated_by = folder_.drafted_by;
  const auto note_if_draft = [&](const char* name, const std::string& text, const std::string& draft) {
    if (!folder_.drafted_by.empty() && !text.empty() && text == draft) decision.generated.emplace_back(name);
  };
  note_if_draft("text", decision.text, proposed.text);
  note_if_draft("reason", decision.reason, proposed.reason);
  append(proposal, decision.to_json());
  note_decision(proposal, std::move(decision));
}

void Review::undo() {
  if (decided_.empty()) refuse("there is no decision to undo");
  append(decided_.back(), {{"verdict", "undone"}, {"time", now_in_utc()}});
  note_undoing();
}

void Review::set_impression(const std::string& text) {
  std::string impression = review_text(text, "impression");
  if (impression == impression_) return;
  append({{"impression", impression}, {"time", now_in_utc()}});
  impression_ = std::move(impression);
}

void Review::append(size_t proposal, const Json& entry) const {
  Json row = {{"region", identity_of(proposals()[proposal])}};
  row.update(entry);
  append(row);
}

void Review::append(const Json& entry) const {
  Json row = {{"version", review_version}, {"slide", slide_digest_}};
  row.update(entry);
  // A writer for each line lets the review go on after a failed write, as when a full disk has been cleared.
  JournalWriter journal(folder_.folder / review_file);
  journal.add(row);
  journal.sync();
}

void Review::note_decision(size_t proposal, Decision decision) {
  if (decision.is_accepted) ever_accepted_[proposal].push_back({decision.box, 1, decision.text});
  decisions_[proposal].push_back(std::move(decision));
  decided_.push_back(proposal);
}

void Review::note_undoing() {
  decisions_[decided_.back()].pop_back();
  decided_.pop_back();
}

}  // namespace pathvg::datasets
