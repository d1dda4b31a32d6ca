#include "pathvg/datasets/knowledge.h"

#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/strings.h"
#include "pathvg/net/chat.h"
#include "pathvg/tensors/pth.h"
#include "settings.h"

namespace pathvg {
namespace {

using Explainer = std::function<std::vector<std::string>(const std::string&)>;

/// With worked examples, which small models follow better than a rule.
constexpr const char* knowledge_preamble = R"([
  {"role": "system", "content": "You explain the pathology terms in a description by how they look under the microscope. Write one line for each term, at most three, in the form: Term - description. Ignore words about position. Write nothing else."},
  {"role": "user", "content": "Keratin pearl surrounded by squamous cells, upper left."},
  {"role": "assistant", "content": "Keratin pearl - A round whorl of bright pink layers, like a cut onion.\nSquamous cells - Flat, many-sided cells with plenty of pink cytoplasm."},
  {"role": "user", "content": "Eosinophil near the center."},
  {"role": "assistant", "content": "Eosinophil - A round cell with a two-lobed nucleus and coarse red granules."}
])";

/// The lines of the form "Term - description", without list marks or emphasis.
std::vector<std::string> sentences_in(std::string answer) {
  std::erase(answer, '*');
  std::vector<std::string> sentences;
  for (const std::string& line : split(answer, '\n')) {
    std::string_view sentence = trim(line);
    const size_t mark = sentence.find_first_not_of("-0123456789.)");
    if (mark != std::string_view::npos && sentence[mark] == ' ') sentence = trim(sentence.substr(mark));
    if (!term_of(sentence).empty() && std::ranges::find(sentences, sentence) == sentences.end())
      sentences.emplace_back(sentence);
  }
  return sentences;
}

Glossary choose_glossary(const KnowledgeSettings& settings) {
  if (!settings.glossary.empty()) return Glossary::from_file(settings.glossary);
  if (settings.learn_from.empty()) return {};
  for (const std::string& word : split(ascii_lower(fs::path(settings.learn_from).stem().string()), '_')) {
    if (word.starts_with("test") || word.ends_with("test"))
      refuse(
          "{}: is named like a test split, and a glossary learned from one would spoil its scores; use the training "
          "split",
          settings.learn_from);
  }
  Glossary glossary = learn_glossary(read_split(settings.learn_from));
  if (glossary.entries().empty())
    refuse("{}: has no knowledge of the form \"Term - description\" to learn from", settings.learn_from);
  logger().info("learned {} terms from {}", glossary.entries().size(), settings.learn_from);
  return glossary;
}

/// Copies the rows with all their keys, adding knowledge to those that lack it.
void fill_file(const KnowledgeSettings& settings, const Explainer& explain) {
  Split split = read_split(settings.input_jsonl);
  const size_t had = split.rows_with_knowledge();
  Progress progress({"explaining", "rows", std::ssize(split.rows)});
  for (int64_t done = 0; Annotation& row : split.rows) {
    if (!row.has_knowledge()) row.knowledge = explain(row.expressions[0]);
    progress.update(++done);
  }
  AtomicFile output(settings.output_jsonl);
  size_t index = 0;
  refuse_bad_rows(read_jsonl(settings.input_jsonl, [&](Json row, size_t /*line*/) {
    row["knowledge"] = split.rows.at(index++).knowledge;
    output.write(json_line(row));
  }));
  output.commit();
  const size_t has = split.rows_with_knowledge();
  fmt::print("wrote {} rows to {}: {} had knowledge, {} gained it, {} have none\n", split.rows.size(),
             settings.output_jsonl, had, has - had, split.rows.size() - has);
}

}  // namespace

void KnowledgeSettings::declare(OptionSet& set) {
  set.add("input_jsonl", &input_jsonl, "The split to fill in");
  set.add("output_jsonl", &output_jsonl, "Where to write it");
  set.add("glossary", &glossary, "A text file with one \"Term - description\" a line");
  set.add("learn_from", &learn_from, "Instead, a training split whose knowledge makes the glossary");
  set.begin_group("Language model, for what no glossary explains");
  set.add("endpoint", &endpoint,
          "An OpenAI-compatible server, such as http://localhost:8080/v1; its key is read from PATHVG_API_KEY");
  set.add("llm", &llm, "The model's name there");
  set.add("cache", &cache, "File that keeps the answers; by default the output's name and .cache");
  set.add("timeout", &timeout, "Seconds to wait for an answer").range(1);
  set.add("retries", &retries, "Further tries after a timeout or a server's error").range(0, 100);
}

void run_knowledge(const Json& flags) {
  const auto settings = settings_from<KnowledgeSettings>(flags);
  require(settings.input_jsonl, "input_jsonl");
  require(settings.output_jsonl, "output_jsonl");
  if (!settings.glossary.empty() && !settings.learn_from.empty()) refuse("give --glossary or --learn_from, not both");
  require(settings.glossary + settings.learn_from + settings.endpoint, "glossary, --learn_from or --endpoint");
  if (is_pth_file(settings.input_jsonl))
    refuse("{}: is a .pth file; fill in the JSONL, then convert it", settings.input_jsonl);
  for (const std::string& source : {settings.glossary, settings.learn_from, settings.cache})
    refuse_same_file(source, settings.output_jsonl);

  const Glossary glossary = choose_glossary(settings);
  std::optional<Chat> chat;
  if (!settings.endpoint.empty()) {
    const std::string cache = settings.cache.empty() ? settings.output_jsonl + ".cache" : settings.cache;
    chat.emplace(ChatSettings{settings.endpoint, settings.llm, environment("PATHVG_API_KEY"), cache, settings.timeout,
                              settings.retries},
                 knowledge_preamble);
  }
  fill_file(settings, [&](const std::string& expression) {
    const std::vector<std::string> sentences = glossary.explain(expression);
    return sentences.empty() && chat ? sentences_in(chat->ask(expression)) : sentences;
  });
  if (chat)
    logger().info("sent {} questions; the answers are model-generated, so read some before you train on them",
                  chat->questions_sent());
}

}  // namespace pathvg
