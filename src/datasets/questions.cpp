#include "pathvg/datasets/questions.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "pathvg/core/fail.h"
#include "pathvg/text/glossary.h"

namespace pathvg::datasets {
namespace {

constexpr size_t most_exhaustive_texts = 1000;
constexpr size_t texts_remembered = 100;

/// Adds the questions about one image.
class ImageQuestions {
 public:
  ImageQuestions(Questions& questions, const Annotation& image) : questions_(questions), image_(image) {}

  /// Asks what the row says of this image, unless that has been asked. Returns the index of the asked row.
  size_t ask(const Annotation& wording) {
    std::vector<Annotation>& asked = questions_.asked.rows;
    const auto [entry, is_new] = asked_.try_emplace(texts_of(wording), asked.size());
    if (is_new) {
      asked.push_back(image_);
      asked.back().expressions = {wording.expressions[0]};
      asked.back().knowledge = wording.knowledge;
    }
    return entry->second;
  }

  /// The question about a text. If there is none yet, it is asked in the words of that row.
  Question& about(size_t text, const Annotation& wording) {
    const auto [entry, is_new] = of_text_.try_emplace(text, questions_.all.size());
    if (is_new) questions_.all.push_back({ask(wording), text, {}});
    return questions_.all[entry->second];
  }

  [[nodiscard]] bool has(size_t text) const { return of_text_.contains(text); }

 private:
  Questions& questions_;
  const Annotation& image_;
  std::map<std::vector<std::string>, size_t> asked_;
  std::map<size_t, size_t> of_text_;
};

}  // namespace

SplitIndex::SplitIndex(const Split& split) {
  std::unordered_map<std::string_view, size_t> images;
  std::unordered_map<std::string, size_t> texts;
  const auto text_of = [&](const std::string& expression) {
    return texts.try_emplace(text::text_key(expression), texts.size()).first->second;
  };
  for (size_t index = 0; const Annotation& row : split.rows) {
    const auto [image, is_new] = images.try_emplace(row.file.empty() ? row.image : row.file, images.size());
    if (is_new) rows_of_image.emplace_back();
    rows_of_image[image->second].push_back(index);
    image_of_row.push_back(image->second);
    if (text_of(row.expressions[0]) == row_of_text.size()) row_of_text.push_back(index);
    ++index;
  }
  for (const Annotation& row : split.rows)
    std::ranges::transform(row.expressions, std::back_inserter(texts_of_row.emplace_back()), text_of);
  if (split.exhaustive && row_of_text.size() > most_exhaustive_texts)
    refuse("{}: has {} different texts, and the limit with exhaustive is {}; that setting is for class names",
           split.source, row_of_text.size(), most_exhaustive_texts);
}

Questions::Questions(const Split& split) : asked{split.name, split.source, {}}, asked_of_row(split.rows.size()) {
  const SplitIndex index(split);
  for (const size_t row : index.row_of_text) texts.push_back(split.rows[row].expressions[0]);
  for (const std::vector<size_t>& rows : index.rows_of_image) {
    ImageQuestions image(*this, split.rows[rows[0]]);
    for (const size_t row : rows) {
      asked_of_row[row] = image.ask(split.rows[row]);
      image.about(index.texts_of_row[row][0], split.rows[row]);
    }
    for (size_t text = 0; split.exhaustive && text < texts.size(); ++text)
      image.about(text, split.rows[index.row_of_text[text]]);
    // A box answers each of its row's expressions. A box that is listed twice is still one target.
    for (const size_t row : rows) {
      for (const size_t text : index.texts_of_row[row]) {
        if (split.rows[row].has_box() && image.has(text))
          image.about(text, split.rows[row]).truth.push_back(split.rows[row].box);
      }
    }
  }
  for (Question& question : all) {
    std::ranges::sort(question.truth, {}, [](const Box& box) { return std::tie(box.x1, box.y1, box.x2, box.y2); });
    question.truth.erase(std::ranges::unique(question.truth).begin(), question.truth.end());
  }
}

int Questions::boxes_wanted() const {
  size_t wanted = 100;
  for (const Question& question : all) wanted = std::max(wanted, 2 * question.truth.size());
  return static_cast<int>(wanted);
}

text::TrainedTexts trained_texts(const Split& split) {
  const SplitIndex index(split);
  text::TrainedTexts trained{.count = index.row_of_text.size(), .has_negatives = split.has_negatives()};
  for (const size_t row : index.row_of_text) trained.commonest.emplace_back(split.rows[row].expressions[0], 0);
  for (size_t row = 0; row < split.rows.size(); ++row) {
    if (!split.rows[row].has_box()) continue;
    ++trained.commonest[index.texts_of_row[row][0]].second;
    for (const std::string& expression : split.rows[row].expressions) {
      for (const std::string& word : text::content_words(expression)) trained.words.insert(word);
    }
  }
  std::ranges::stable_sort(trained.commonest, std::greater(), [](const auto& entry) { return entry.second; });
  trained.commonest.resize(std::min(trained.count, texts_remembered));
  return trained;
}

}  // namespace pathvg::datasets
