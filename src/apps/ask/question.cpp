#include "apps/ask/question.h"

#include <nlohmann/json.hpp>

#include "apps/reports/report_files.h"
#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/patients.h"
#include "base/core/strings.h"
#include "base/text/unicode.h"

namespace pathvg::ask {
namespace {

constexpr size_t longest_text = 20'000;
constexpr size_t most_choices = 26;

/// The value under the first of these keys that the object has, in any letter case; null if it has none.
Json field_of(const Json& row, std::initializer_list<std::string_view> names) {
  if (!row.is_object()) refuse("must be an object, not {}", excerpt(row));
  for (const std::string_view name : names) {
    for (const auto& [key, value] : row.items()) {
      if (letters_and_digits(key) == name) return value;
    }
  }
  return nullptr;
}

std::string as_text(const Json& value) {
  if (value.is_structured()) refuse("must have a text, not {}", excerpt(value));
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  std::string text(value.is_null()     ? ""
                   : value.is_string() ? std::string(trim(value.get_ref<const std::string&>()))
                                       : value.dump());
  if (!text::is_utf8(text)) refuse("is not UTF-8; save the table as CSV UTF-8");
  if (text.size() > longest_text) refuse("has a text that is past the limit of {} bytes", longest_text);
  return text;
}

Question parse_question(const Json& row) {
  Question question{.id = as_text(field_of(row, {"longid", "slide", "id"})),
                    .text = as_text(field_of(row, {"question"})),
                    .truth = as_text(field_of(row, {"groundtruth", "answer"}))};
  if (question.id.empty() || question.text.empty()) refuse("needs an Id or a Slide, and a Question");
  const Json choices = field_of(row, {"choice", "choices"});
  if (!choices.is_null() && (!choices.is_array() || choices.size() > most_choices))
    refuse("its choices must be a list of at most {} texts, not {}", most_choices, excerpt(choices));
  for (const Json& choice : choices) question.choices.push_back(as_text(choice));
  return question;
}

/// A truth that is none of the choices cannot score an answer, so it counts as unknown.
void spell_out_truths(std::vector<Question>& questions, const fs::path& path) {
  std::vector<std::string> unusable;
  for (Question& question : questions) {
    if (question.truth.empty() || question.choices.empty()) continue;
    const std::optional<std::string> choice = choice_named_by(question.truth, question.choices);
    if (!choice) unusable.push_back(fmt::format("{}: {:.80}", question.id, question.truth));
    question.truth = choice.value_or("");
  }
  if (!unusable.empty() && unusable.size() == questions.size())
    refuse("{}: each Answer is none of its choices:{}", path.string(), list_some(unusable));
  if (!unusable.empty())
    log_warning("{}: {} questions are not scored, since their Answer is none of their choices:{}", path.string(),
                unusable.size(), list_some(unusable));
}

/// A table has a column for each choice, and gives the truth as that column's letter.
Question parse_table_row(const CsvRecord& header, const CsvRecord& cells) {
  Json row = Json::object();
  for (size_t column = 0; column < cells.size(); ++column) row[header[column]] = cells[column];
  Question question = parse_question(row);
  const std::string truth = ascii_lower(question.truth);
  for (std::string letter = "a"; letter[0] <= 'z'; ++letter[0]) {
    const std::string choice = as_text(field_of(row, {letter}));
    if (choice.empty()) continue;
    question.choices.push_back(choice);
    if (truth == letter) question.truth = choice;
  }
  return question;
}

void for_each_entry(const fs::path& path, const std::function<void(const Json&)>& visit) {
  const Json list = read_foreign_json(path);
  if (!list.is_array()) refuse("{}: must be a JSON array of objects with Id and Question", path.string());
  for (size_t number = 1; const Json& row : list)
    within(fmt::format("{}: entry {}", path.string(), number++), [&] { visit(row); });
}

}  // namespace

std::optional<std::string> choice_named_by(const std::string& answer, std::span<const std::string> choices) {
  const std::string key = reports::slot_key(answer);
  if (const auto found = std::ranges::find(choices, key, reports::slot_key); found != choices.end()) return *found;
  for (char letter = 'a'; const std::string& choice : choices) {
    const std::string words = reports::slot_key(choice);
    for (const std::string& label : {std::string{letter}, std::string{letter, ')'}, std::string{'(', letter, ')'}}) {
      if (key == label || (label.size() > 1 && key == label + words)) return choice;
    }
    if (key == std::string{letter, '.'} + words || key == std::string{letter, ':'} + words) return choice;
    ++letter;
  }
  return std::nullopt;
}

std::vector<Question> read_questions(const fs::path& path) {
  std::vector<Question> questions;
  if (ascii_lower(path.extension().string()) == ".json") {
    for_each_entry(path, [&](const Json& row) { questions.push_back(parse_question(row)); });
  } else {
    const CsvTable table = CsvTable::read(path, has_column({"question"}));
    for (const CsvTable::Row& row : table.rows) {
      questions.push_back(within(fmt::format("{}: line {}", path.string(), row.line),
                                 [&] { return parse_table_row(table.header, row.cells); }));
    }
  }
  if (questions.empty()) refuse("{}: holds no question", path.string());
  spell_out_truths(questions, path);
  return questions;
}

std::vector<GivenAnswer> read_answers(const fs::path& path) {
  std::vector<GivenAnswer> answers;
  if (fs::is_directory(path) && !fs::exists(path / "answers.json")) {
    for (const fs::path& file : files_in(path, {".json"})) {
      const Json row = read_foreign_json(file);
      within(file.string(), [&] { answers.push_back({parse_question(row), as_text(field_of(row, {"predanswer"}))}); });
    }
    return answers;
  }
  for_each_entry(fs::is_directory(path) ? path / "answers.json" : path, [&](const Json& row) {
    GivenAnswer& answer = answers.emplace_back(GivenAnswer{parse_question(row), ""});
    // In this file, the key Answer holds the prediction.
    std::swap(answer.text, answer.question.truth);
    if (const std::string status = as_text(field_of(row, {"status"})); !status.empty() && status != "answered")
      answer.text.clear();
  });
  return answers;
}

bool is_slide_of(const std::string& id, const std::string& slide_name) {
  return continues_id(reports::slide_key(id), slide_name);
}

const slide::ListedSlide& slide_of(const std::string& id, std::span<const slide::ListedSlide> slides) {
  const std::string key = reports::slide_key(id);
  std::vector<const slide::ListedSlide*> fitting;
  for (const slide::ListedSlide& slide : slides) {
    if (!continues_id(key, slide.name)) continue;
    if (slide.name.size() == key.size()) return slide;
    fitting.push_back(&slide);
  }
  const auto is_first_diagnostic = [](const slide::ListedSlide* slide) {
    const size_t place = ascii_lower(slide->name).find("-dx1");
    return place != std::string::npos && letters_and_digits(slide->name.substr(place + 4, 1)).empty();
  };
  if (std::ranges::count_if(fitting, is_first_diagnostic) == 1)
    return **std::ranges::find_if(fitting, is_first_diagnostic);
  if (fitting.empty()) refuse("no slide's name starts with {}", id);
  if (fitting.size() > 1)
    refuse("{} could be the slide {} or {}; give more of its name", id, fitting[0]->name, fitting[1]->name);
  return *fitting[0];
}

}  // namespace pathvg::ask
