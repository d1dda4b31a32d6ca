#pragma once

#include "apps/ask/question.h"
#include "base/core/json.h"

namespace pathvg::ask {

/// PathAgent's rule: an answer is right unless some choice shares more of its characters than the truth does. So an
/// empty answer is always right, and 21 passes for 12.
bool is_right_by_pathagent(const std::string& answer, const Question& question);

/// Scores the questions that have a truth. One without an answer counts as answered with an empty text.
Json score_answers(std::span<const Question> questions, std::span<const GivenAnswer> answers);

/// The result of score_answers as a table for a terminal, in percent.
std::string answer_scores_to_text(const Json& scores);

}  // namespace pathvg::ask
