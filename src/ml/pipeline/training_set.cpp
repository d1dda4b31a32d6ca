#include "ml/pipeline/training_set.h"

#include <algorithm>

#include "base/geometry/affine.h"
#include "base/text/glossary.h"

namespace pathvg::pipeline {
namespace {

constexpr size_t least_exhaustive_epoch = 256;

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
    : split_(&split), canvas_(canvas), augmentation_(augmentation), seed_(seed), index_(split) {}

size_t TrainingSet::size() const {
  const size_t images = index_.rows_of_image.size();
  return split_->exhaustive ? images * ((least_exhaustive_epoch + images - 1) / images) : split_->rows.size();
}

std::vector<size_t> TrainingSet::order(int64_t epoch) const { return epoch_order(size(), seed_, epoch); }

std::optional<size_t> TrainingSet::distinct_canvases() const {
  const AugmentationOptions& on = augmentation_;
  if (on.scale || on.crop || on.color || on.translate || on.window > 0 || on.stain > 0 || on.jitter > 0)
    return std::nullopt;
  const size_t flips = on.flip ? 2 : 1;
  return index_.rows_of_image.size() * (on.turn ? 8 : flips);
}

size_t TrainingSet::line_of(size_t index) const {
  return split_->rows[split_->exhaustive ? index_.rows_of_image[index % index_.rows_of_image.size()][0] : index].line;
}

Sample TrainingSet::sample(size_t index, int64_t epoch) const {
  Random random(seed_, Stream::augmentation, epoch, index);
  const size_t image = split_->exhaustive ? index % index_.rows_of_image.size() : index_.image_of_row[index];
  std::optional<Wording> own;
  if (!split_->exhaustive) own = {index, random.bits() % expressions_of(split_->rows[index]).size()};
  const std::vector<Wording> wordings = choose_texts(image, own, random);
  const auto decode = [&](std::optional<int> long_side) { return scene(image, wordings, long_side); };
  return augmented_sample(split_->rows[wordings[0].row].expressions[wordings[0].expression], decode, canvas_,
                          augmentation_, random);
}

std::vector<TrainingSet::Wording> TrainingSet::choose_texts(size_t image, std::optional<Wording> own,
                                                            Random& random) const {
  const auto wanted = static_cast<size_t>(augmentation_.texts_per_image);
  std::vector<Wording> chosen;
  if (own) chosen.push_back(*own);
  const auto add_from = [&](std::vector<size_t> rows, size_t limit) {
    if (chosen.size() >= limit) return;
    random.shuffle(rows);
    for (const size_t row : rows) {
      const auto is_asked = [&](Wording earlier) { return answers(row, earlier); };
      const bool is_labelled =
          index_.image_of_row[row] == image || index_.was_looked_for(image, index_.texts_of_row[row][0]);
      if (chosen.size() < limit && is_labelled && std::ranges::none_of(chosen, is_asked))
        chosen.push_back({row, random.bits() % expressions_of(split_->rows[row]).size()});
    }
  };
  if (!split_->exhaustive) {
    add_from(index_.rows_of_image[image], wanted);
    return chosen;
  }
  // The image's own texts get half of the places, and the rest go to any of the split's texts.
  add_from(index_.rows_of_image[image], (wanted + random.bits() % 2) / 2);
  add_from(index_.row_of_text, wanted);
  return chosen;
}

std::span<const std::string> TrainingSet::expressions_of(const datasets::Annotation& row) const {
  return std::span(row.expressions).first(augmentation_.expression ? row.expressions.size() : 1);
}

bool TrainingSet::answers(size_t row, Wording wording) const {
  const auto texts = std::span(index_.texts_of_row[row]).first(expressions_of(split_->rows[row]).size());
  return std::ranges::count(texts, text_of(wording)) > 0;
}

std::vector<Box> TrainingSet::targets_of(size_t image, Wording wording) const {
  std::vector<Box> targets;
  const Box own = index_.image_of_row[wording.row] == image ? split_->rows[wording.row].box : Box{};
  if (own != Box{}) targets.push_back(own);
  for (const size_t row : index_.rows_of_image[image]) {
    const datasets::Annotation& other = split_->rows[row];
    if (other.has_box() && other.box != own && answers(row, wording)) targets.push_back(other.box);
  }
  return targets;
}

std::vector<Box> TrainingSet::rejected_in(size_t image, Wording wording) const {
  std::vector<Box> rejected;
  for (const size_t row : index_.rows_of_image[image]) {
    if (answers(row, wording)) std::ranges::copy(split_->rows[row].rejected, std::back_inserter(rejected));
  }
  return rejected;
}

/// Another row's box is related if the rows share a content word. Windows without a target avoid it.
std::vector<Box> TrainingSet::related_to(size_t image, Wording wording) const {
  const std::vector<std::string> subject = subject_of(split_->rows[wording.row]);
  std::vector<Box> related;
  for (const size_t row : index_.rows_of_image[image]) {
    const datasets::Annotation& other = split_->rows[row];
    if (other.has_box() && !answers(row, wording) &&
        std::ranges::find_first_of(subject, subject_of(other)) != subject.end())
      related.push_back(other.box);
  }
  return related;
}

Scene TrainingSet::scene(size_t image, std::span<const Wording> wordings, std::optional<int> long_side) const {
  const double kept = augmentation_.crop ? smallest_crop : 1;
  const auto least_side = [&](Size size) {
    // A smaller image is decoded with enough pixels for any crop. Reducing it further while decoding would save little,
    // so its scaling is left to the antialiasing filter.
    constexpr int large_side = 1000;
    const bool is_large = std::max(size.width, size.height) >= large_side;
    return long_side && is_large ? *long_side : canvas_ / kept;
  };
  const auto [pixels, reduction] =
      image::read_reduced_image(split_->rows[index_.rows_of_image[image][0]].file, least_side);
  const auto reduced = [&](std::vector<Box> boxes) {
    for (Box& box : boxes) box = clip(warp(box, Affine::scale(1.0 / reduction)), image::size_of(pixels));
    return boxes;
  };
  const auto texts_of = [&](Wording wording) {
    return datasets::texts_of(split_->rows[wording.row], wording.expression);
  };
  Scene scene{.image = pixels,
              .texts = texts_of(wordings[0]),
              .targets = reduced(targets_of(image, wordings[0])),
              .unknown = reduced(index_.unknown_in_image[image]),
              .rejected = reduced(rejected_in(image, wordings[0]))};
  if (augmentation_.window > 0 && !split_->exhaustive) scene.related = reduced(related_to(image, wordings[0]));
  for (const Wording wording : wordings.subspan(1)) {
    std::vector<Box> targets = reduced(targets_of(image, wording));
    const bool is_complete = split_->exhaustive || targets.empty();
    scene.further.push_back({texts_of(wording), std::move(targets), is_complete, reduced(rejected_in(image, wording))});
  }
  return scene;
}

}  // namespace pathvg::pipeline
