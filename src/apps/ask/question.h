#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/core/files.h"
#include "data/slide/cohort.h"

namespace pathvg::ask {

struct Question {
  std::string id;  ///< The start of its slide's name.
  std::string text;
  std::vector<std::string> choices = {};  ///< Empty for an open question.
  std::string truth = {};                 ///< Empty where unknown. It is never shown to a model.
};

/// Takes a choice's words, its letter, or both as in "B. High". Nothing that is merely like a choice will do.
std::optional<std::string> choice_named_by(const std::string& answer, std::span<const std::string> choices);

/// Reads WSI-VQA's JSON array of {Id, Question, Choice, Answer}, or SlideBench's CSV table of Slide, Question, A to D
/// and Answer.
std::vector<Question> read_questions(const fs::path& path);

/// A tool's answer to a question. The text is empty if it gave none.
struct GivenAnswer {
  Question question;
  std::string text;
};

/// Reads an answers.json, or a folder of PathAgent's results. The latter also hold the choices and the truth.
std::vector<GivenAnswer> read_answers(const fs::path& path);

/// Whether a slide's name is the id, or goes on from it after a dash, a dot or another mark.
bool is_slide_of(const std::string& id, const std::string& slide_name);

/// The slide that an id names. Of a TCGA case's several slides, it is the first diagnostic one, DX1. Refuses an id that
/// fits none, or several.
const slide::ListedSlide& slide_of(const std::string& id, std::span<const slide::ListedSlide> slides);

}  // namespace pathvg::ask
