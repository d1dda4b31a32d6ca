#include "pathvg/pipeline/training_set.h"

#include <numeric>
#include <unordered_map>

#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/text/glossary.h"
#include "pathvg/text/position_words.h"

namespace pathvg::pipeline {
namespace {

/// The words of a row's expressions, and of the terms that its knowledge explains.
std::vector<std::string> subject_of(const datasets::Annotation& row) {
  std::string text;
  for (const std::string& expression : row.expressions) text += expression + " ";
  for (const std::string& sentence : row.knowledge) text += std::string(text::term_of(sentence)) + " ";
  return text::content_words(text);
}

}  // namespace

std::vector<Sample> plain_samples(std::span<const datasets::Annotation> rows, int canvas) {
  std::vector<Sample> samples;
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool repeats = i > 0 && rows[i].file == rows[i - 1].file;
    samples.push_back(repeats ? samples.back() : plain_sample({image::read_image(rows[i].file), {}, {}}, canvas));
    samples.back().texts = datasets::texts_of(rows[i]);
  }
  return samples;
}

TrainingSet::TrainingSet(const datasets::Split& split, int canvas, AugmentationOptions augmentation, uint64_t seed)
    : split_(&split), canvas_(canvas), augmentation_(augmentation), seed_(seed) {
  std::unordered_map<std::string_view, size_t> images;
  for (const datasets::Annotation& row : split.rows) {
    const auto [image, is_new] = images.try_emplace(row.file, images.size());
    if (is_new) rows_of_image_.emplace_back();
    rows_of_image_[image->second].push_back(image_of_row_.size());
    image_of_row_.push_back(image->second);
    if (augmentation_.turn && !std::ranges::all_of(expressions_of(row), text::can_turn)) {
      log_warning("{} names a direction that cannot be rewritten, so this set's images are not turned",
                  split.place(row));
      augmentation_.turn = false;
    }
  }
}

std::vector<size_t> TrainingSet::order(int64_t epoch) const { return epoch_order(split_->rows.size(), seed_, epoch); }

Sample TrainingSet::sample(size_t row, int64_t epoch) const {
  Random random(seed_, Stream::augmentation, epoch, row);
  const datasets::Annotation& own = split_->rows[row];
  const size_t expression = random.bits() % expressions_of(own).size();
  const auto decode = [&](std::optional<int> long_side) { return scene(row, expression, long_side); };
  return augmented_sample(own.expressions[expression], decode, canvas_, augmentation_, random);
}

std::span<const std::string> TrainingSet::expressions_of(const datasets::Annotation& row) const {
  return std::span(row.expressions).first(augmentation_.expression ? row.expressions.size() : 1);
}

Scene TrainingSet::scene(size_t row, size_t expression, std::optional<int> long_side) const {
  const datasets::Annotation& own = split_->rows[row];
  const double kept = augmentation_.crop ? smallest_crop : 1;
  const auto least_side = [&](Size size) {
    // A smaller image is decoded with enough pixels for any crop. Reducing it further while decoding would save little,
    // so its scaling is left to the antialiasing filter.
    constexpr int large_side = 1000;
    const bool is_large = std::max(size.width, size.height) >= large_side;
    return long_side && is_large ? *long_side : canvas_ / kept;
  };
  const auto [image, reduction] = image::read_reduced_image(own.file, least_side);
  const auto box_of = [&](const datasets::Annotation& any) {
    return clip(scaled(any.box, 1.0 / reduction), image::size_of(image));
  };
  Scene scene{image, datasets::texts_of(own, expression), {box_of(own)}};
  // Another row's box on this image is a target too if it has the same expression. It is related if the rows share a
  // content word, and windows without a target then avoid it.
  const std::vector<std::string> subject = subject_of(own);
  for (const size_t index : rows_of_image_[image_of_row_[row]]) {
    const datasets::Annotation& other = split_->rows[index];
    if (other.box == own.box) continue;
    const Box box = box_of(other);
    if (std::ranges::count(expressions_of(other), scene.texts[0]) > 0) {
      scene.targets.push_back(box);
    } else if (augmentation_.window > 0 && std::ranges::find_first_of(subject, subject_of(other)) != subject.end()) {
      scene.related.push_back(box);
    }
  }
  return scene;
}

}  // namespace pathvg::pipeline
