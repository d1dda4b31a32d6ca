#include "base/text/clip_tokenizer.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/strings.h"
#include "base/text/unicode.h"

namespace pathvg::text {
namespace {

constexpr size_t longest_clip_text = 10'000;

/// The vocabulary spells each byte as a visible character. A byte that is visible in Latin-1 stands for itself, and the
/// others take the code points from 256 on, in their order.
std::string spelled_byte(unsigned char byte) {
  char32_t point = byte;
  if (byte <= ' ') point = 256 + byte;
  if (byte >= 0x7F && byte <= 0xA0) point = 256 + 33 + (byte - 0x7F);
  if (byte == 0xAD) point = 256 + 33 + 34;
  return to_utf8({&point, 1});
}

/// The length of the word at the start of the text: an English contraction's ending, a run of letters, a single digit,
/// or a run of other marks.
size_t first_word_length(std::u32string_view text) {
  for (const std::u32string_view ending : {U"'s", U"'t", U"'re", U"'ve", U"'m", U"'ll", U"'d"}) {
    if (text.starts_with(ending)) return ending.size();
  }
  const CharacterClass kind = class_of(text[0]);
  if (kind == CharacterClass::number) return 1;
  return std::ranges::find_if(text, [&](char32_t point) { return class_of(point) != kind; }) - text.begin();
}

}  // namespace

ClipTokenizer::ClipTokenizer(Vocabulary vocabulary, const std::vector<std::string>& merges)
    : vocabulary_(std::move(vocabulary)) {
  for (const std::string& merge : merges) merge_ranks_.try_emplace(merge, merge_ranks_.size());
}

ClipTokenizer ClipTokenizer::from_files(const fs::path& vocab_json, const fs::path& merges_txt) try {
  std::vector<std::string> merges;
  for (const std::string& line : split(strip_bom(read_file(merges_txt)), '\n')) {
    if (!line.starts_with("#version")) merges.emplace_back(trim(line));
  }
  return {read_json(vocab_json).get<Vocabulary>(), merges};
} catch (const Json::exception& error) {
  refuse("{}: is not a vocabulary: {}", vocab_json.string(), error.what());
}

ClipTokenizer ClipTokenizer::from_tokenizer_json(const fs::path& file) try {
  const Json json = read_json(file);
  std::vector<std::string> merges;
  for (const Json& merge : json.at("model").at("merges")) {
    merges.push_back(merge.is_string() ? merge.get<std::string>()
                                       : merge.at(0).get<std::string>() + " " + merge.at(1).get<std::string>());
  }
  return {json["model"].at("vocab").get<Vocabulary>(), merges};
} catch (const Json::exception& error) {
  refuse("{}: is not the tokenizer.json of a CLIP: {}", file.string(), error.what());
}

std::vector<int64_t> ClipTokenizer::encode(std::string_view text) const {
  // Merging takes time in the square of a word's length.
  if (text.size() > longest_clip_text) refuse("a text of {} bytes is past the limit of 10,000", text.size());
  const std::u32string points = composed_lower_case(text);
  std::vector<int64_t> ids{id_of("<|startoftext|>")};
  for (std::u32string_view rest = points; !rest.empty();) {
    const std::u32string_view word = rest.substr(0, first_word_length(rest));
    rest.remove_prefix(word.size());
    if (class_of(word[0]) == CharacterClass::space) continue;
    for (const std::string& piece : pieces_of(to_utf8(word))) ids.push_back(id_of(piece));
  }
  ids.push_back(id_of("<|endoftext|>"));
  return ids;
}

std::vector<std::string> ClipTokenizer::pieces_of(const std::string& word) const {
  std::vector<std::string> pieces;
  for (const char byte : word) pieces.push_back(spelled_byte(byte));
  pieces.back() += "</w>";
  while (true) {
    std::pair<size_t, ptrdiff_t> best{merge_ranks_.size(), 0};  // The merge's rank, and its place.
    for (ptrdiff_t left = 0; left + 1 < std::ssize(pieces); ++left) {
      const auto merge = merge_ranks_.find(pieces[left] + " " + pieces[left + 1]);
      if (merge != merge_ranks_.end()) best = std::min(best, {merge->second, left});
    }
    const auto [rank, left] = best;
    if (rank == merge_ranks_.size()) return pieces;
    pieces[left] += pieces[left + 1];
    pieces.erase(pieces.begin() + left + 1);
  }
}

int64_t ClipTokenizer::id_of(const std::string& piece) const {
  const auto found = vocabulary_.find(piece);
  if (found == vocabulary_.end()) refuse("the tokenizer is not CLIP's: its vocabulary lacks {}", excerpt(piece));
  return found->second;
}

}  // namespace pathvg::text
