#pragma once

#include <span>

#include "data/objects/object.h"

namespace pathvg::objects {

/// An object that somebody has named.
struct Example {
  std::string text;
  std::vector<float> description;
  std::string group = {};  ///< Its image or patient. It is not stored.
};

/// An object's features, size, shape and stains, each scaled by how much it should count.
std::vector<float> describe(const Object& object);

/// Adds the earlier examples, but for those of objects that are among the examples again.
void add_earlier_examples(std::span<const Example> earlier, std::vector<Example>& examples);

/// Names objects after a few examples, by logistic regression on their descriptions.
class Namer {
 public:
  /// With fewer than this many examples, a class is more likely to be guessed than learnt.
  static constexpr size_t fewest_examples = 3;

  /// Whether there are at least two classes, and all have enough examples.
  static bool can_learn(std::span<const Example> examples);
  explicit Namer(std::vector<Example> examples);

  struct Guess {
    size_t text = 0;
    float doubt = 0;  ///< The chance, by its own account, that another text is right.
  };
  [[nodiscard]] Guess guess(std::span<const float> description) const;

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }
  [[nodiscard]] const std::vector<Example>& examples() const { return examples_; }

  /// Whether it names the objects that had this class, which is one of `classes`. If all its own texts are among that
  /// model's, the model's other classes stay as they are. Otherwise its texts take the place of them all.
  [[nodiscard]] bool replaces(const ObjectClass& one, std::span<const ObjectClass> classes) const;
  /// Names the objects of one of the findings' models.
  void rename(Findings& findings, int model = 0) const;

  /// The share of examples that are named rightly when left out, in five folds: of groups, if there are five.
  [[nodiscard]] double cross_validated_accuracy() const;

  [[nodiscard]] Json to_json() const;
  static Namer from_json(const Json& json);

 private:
  Namer() = default;

  void note_usual_sizes();
  /// On a slide without a scale, an object is taken to have the examples' usual size.
  [[nodiscard]] std::vector<float> with_sizes(std::span<const float> description) const;

  std::vector<Example> examples_;
  std::vector<std::string> texts_;
  std::vector<std::vector<float>> weights_;  // For each text, with the bias last.
  std::array<float, 3> usual_sizes_ = {};
};

}  // namespace pathvg::objects
