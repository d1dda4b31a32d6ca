#include "data/splits/questions.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

#include "base/core/fail.h"
#include "base/geometry/box_index.h"
#include "base/text/glossary.h"

namespace pathvg::datasets {
namespace {

constexpr size_t most_exhaustive_texts = 1000;
constexpr size_t texts_remembered = 100;

/// The pairs of texts that are given to one and the same object somewhere, such as "Cell" and "Lymphocyte".
std::set<std::pair<std::string, std::string>> texts_that_share_objects(const Split& split, const SplitIndex& index) {
  constexpr double same_object_iou = 0.7;
  std::map<std::pair<size_t, size_t>, size_t> shared;
  std::vector<size_t> boxes_of_text(index.row_of_text.size());
  for (const std::vector<size_t>& rows : index.rows_of_image) {
    BoxIndex earlier;
    for (const size_t row : rows) {
      const Box& box = split.rows[row].box;
      if (box.area() == 0) continue;
      ++boxes_of_text[index.texts_of_row[row][0]];
      earlier.insert(box, row);
      for (const size_t other : earlier.near(box)) {
        if (iou(box, split.rows[other].box) < same_object_iou) continue;
        for (const size_t text : index.texts_of_row[row]) {
          for (const size_t others : index.texts_of_row[other]) ++shared[std::minmax(text, others)];
        }
      }
    }
  }
  std::set<std::pair<std::string, std::string>> pairs;
  for (const auto& [texts, count] : shared) {
    const auto [one, other] = texts;
    // A few cells that were labelled twice by mistake do not make two classes compatible.
    if (one == other || other >= boxes_of_text.size() ||
        10 * count < std::min(boxes_of_text[one], boxes_of_text[other]))
      continue;
    pairs.emplace(split.rows[index.row_of_text[one]].expressions[0],
                  split.rows[index.row_of_text[other]].expressions[0]);
  }
  return pairs;
}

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
  unknown_in_image.resize(rows_of_image.size());
  for (size_t index = 0; const Annotation& row : split.rows) {
    const size_t image = image_of_row[index++];
    std::vector<Box>& unknown = unknown_in_image[image];
    for (const Box& box : row.unknown) {
      if (std::ranges::count(unknown, box) == 0) unknown.push_back(box);
    }
    for (const std::string& text : row.unlabelled) unlabelled_.emplace(image, text_of(text));
  }
  if (split.exhaustive && row_of_text.size() > most_exhaustive_texts)
    refuse("{}: has {} different texts, and the limit with exhaustive is {}; that setting is for class names",
           split.source, row_of_text.size(), most_exhaustive_texts);
}

bool Question::can_judge(const Box& found) const {
  const double x = (found.x1 + found.x2) / 2;
  const double y = (found.y1 + found.y2) / 2;
  const auto holds = [&](const Box& box) { return x >= box.x1 && x <= box.x2 && y >= box.y1 && y <= box.y2; };
  return std::ranges::none_of(unknown, holds) || std::ranges::any_of(truth, holds) ||
         std::ranges::any_of(rejected, holds);
}

Questions::Questions(const Split& split) : asked{split.name, split.source, {}}, asked_of_row(split.rows.size()) {
  const SplitIndex index(split);
  for (const size_t row : index.row_of_text) texts.push_back(split.rows[row].expressions[0]);
  for (const std::vector<size_t>& rows : index.rows_of_image) {
    ImageQuestions image(*this, split.rows[rows[0]]);
    const size_t number = index.image_of_row[rows[0]];
    const size_t first_question = all.size();
    for (const size_t row : rows) {
      asked_of_row[row] = image.ask(split.rows[row]);
      std::ranges::copy(split.rows[row].rejected,
                        std::back_inserter(image.about(index.texts_of_row[row][0], split.rows[row]).rejected));
    }
    for (size_t text = 0; split.exhaustive && text < texts.size(); ++text) {
      if (index.was_looked_for(number, text)) image.about(text, split.rows[index.row_of_text[text]]);
    }
    for (Question& question : std::span(all).subspan(first_question)) question.unknown = index.unknown_in_image[number];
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
  if (trained.count <= texts_remembered) trained.compatible = texts_that_share_objects(split, index);
  return trained;
}

}  // namespace pathvg::datasets
