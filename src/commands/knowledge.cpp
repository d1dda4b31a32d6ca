#include "data/splits/knowledge.h"

#include <map>

#include "base/core/progress.h"
#include "base/net/chat.h"
#include "base/output/output_folder.h"
#include "commands/settings.h"
#include "grounding/compat/pth_split.h"
#include "ml/tensors/pth.h"

namespace pathvg::commands {
namespace {

struct KnowledgeSettings {
  fs::path input_jsonl;
  fs::path output_jsonl;
  fs::path glossary;
  fs::path learn_from;
  std::string endpoint;
  std::string llm;
  fs::path cache;
  int timeout = 120;
  int retries = 6;

  void declare(OptionSet& set);
};

struct KnowledgeResult {
  size_t rows = 0;
  size_t had_knowledge = 0;
  size_t gained_knowledge = 0;
};

using Explainer = std::function<std::vector<std::string>(const std::string&)>;

/// With worked examples, which small models follow better than a rule.
constexpr const char* knowledge_preamble = R"([
  {"role": "system", "content": "You explain the pathology terms in a description by how they look under the microscope. Write one line for each term, at most three, in the form: Term - description. Ignore words about position. Write nothing else."},
  {"role": "user", "content": "Keratin pearl surrounded by squamous cells, upper left."},
  {"role": "assistant", "content": "Keratin pearl - A round whorl of bright pink layers, like a cut onion.\nSquamous cells - Flat, many-sided cells with plenty of pink cytoplasm."},
  {"role": "user", "content": "Eosinophil near the center."},
  {"role": "assistant", "content": "Eosinophil - A round cell with a two-lobed nucleus and coarse red granules."}
])";

/// Tells a term from the start of an apology or a remark, such as "I'm sorry: ..." or "Note: ...". A term that shares
/// no word with the expression may still be a synonym.
bool is_term_for(std::string_view term, const std::string& expression) {
  static const std::vector<std::string> chatter =
      split("i sorry unfortunately apologie apologize cannot note here sure okay answer", ' ');
  const std::vector<std::string> asked = text::content_words(expression);
  return !term.empty() && std::ranges::none_of(text::content_words(term), [&](const std::string& word) {
    return std::ranges::count(chatter, word) > 0 && std::ranges::count(asked, word) == 0 &&
           (word != "i" || term.starts_with('I'));
  });
}

/// The lines of the form "Term - description", without list marks or emphasis.
std::vector<std::string> sentences_in(std::string answer, const std::string& expression) {
  answer = with_plain_spaces(answer);
  std::erase(answer, '*');
  std::vector<std::string> sentences;
  for (const std::string& line : split(answer, '\n')) {
    std::string_view sentence = trim(line);
    const size_t mark = sentence.find_first_not_of("-0123456789.)");
    if (mark != std::string_view::npos && sentence[mark] == ' ') sentence = trim(sentence.substr(mark));
    if (is_term_for(text::term_of(sentence), expression) && std::ranges::find(sentences, sentence) == sentences.end())
      sentences.emplace_back(sentence);
  }
  return sentences;
}

text::Glossary choose_glossary(const KnowledgeSettings& settings) {
  if (!settings.glossary.empty()) return text::Glossary::from_file(settings.glossary);
  if (settings.learn_from.empty()) return {};
  for (const std::string& word : split(ascii_lower(settings.learn_from.stem().string()), '_')) {
    if (word.starts_with("test") || word.ends_with("test"))
      refuse(
          "{}: is named like a test split, and a glossary learned from one would spoil its scores; use the training "
          "split",
          settings.learn_from.string());
  }
  text::Glossary glossary =
      datasets::learn_glossary(datasets::read_split(settings.learn_from, compat::read_pth_or_jsonl_rows));
  if (glossary.entries().empty())
    refuse("{}: has no knowledge of the form \"Term - description\" to learn from", settings.learn_from.string());
  log_info("learned {} terms from {}", glossary.entries().size(), settings.learn_from.string());
  return glossary;
}

/// Copies the rows with all their keys, adding knowledge to those that lack it.
KnowledgeResult fill_file(const KnowledgeSettings& settings, const fs::path& target, const Explainer& explain) {
  datasets::Split split = datasets::read_split(settings.input_jsonl);
  const size_t had = split.rows_with_knowledge();
  Progress progress({"explaining", "rows", std::ssize(split.rows)});
  for (int64_t done = 0; datasets::Annotation& row : split.rows) {
    stop_if_asked();
    if (!row.has_knowledge()) row.knowledge = explain(row.expressions[0]);
    progress.update(++done);
  }
  AtomicFile output(target);
  size_t index = 0;
  datasets::refuse_bad_rows(read_jsonl(settings.input_jsonl, [&](Json row, size_t /*line*/) {
    row["knowledge"] = split.rows.at(index++).knowledge;
    output.write(json_line(row));
  }));
  output.commit();
  return {split.rows.size(), had, split.rows_with_knowledge() - had};
}

void KnowledgeSettings::declare(OptionSet& set) {
  set.add("input_jsonl", &input_jsonl, "The split whose rows need knowledge");
  set.add("output_jsonl", &output_jsonl, "Where to write the split with its knowledge");
  set.add("glossary", &glossary, "A text file with one \"Term - description\" a line");
  set.add("learn_from", &learn_from, "Learn a glossary from the knowledge of this training split");
  set.begin_group("Language model, for what no glossary explains");
  set.add("endpoint", &endpoint,
          "An OpenAI-compatible server, such as http://localhost:8080/v1; its key is read from PATHVG_API_KEY");
  set.add("llm", &llm, "The name of the language model on that server");
  set.add("cache", &cache, "File that keeps the server's answers; by default the output's name with .cache added");
  set.add("timeout", &timeout, "Seconds to wait for an answer").range(1);
  set.add("retries", &retries, "How often to try again after a timeout or a server's error").range(0, 100);
}

KnowledgeResult add_knowledge(const KnowledgeSettings& settings) {
  require(!settings.input_jsonl.empty(), "input_jsonl");
  require(!settings.output_jsonl.empty(), "output_jsonl");
  if (!settings.glossary.empty() && !settings.learn_from.empty()) refuse("give --glossary or --learn_from, not both");
  require(!settings.glossary.empty() || !settings.learn_from.empty() || !settings.endpoint.empty(),
          "glossary, --learn_from or --endpoint");
  if (tensors::is_pth_file(settings.input_jsonl))
    refuse("{}: is a .pth file; fill in the JSONL, then convert it", settings.input_jsonl.string());
  for (const fs::path& source : {settings.input_jsonl, settings.glossary, settings.learn_from, settings.cache})
    refuse_same_file(source, settings.output_jsonl);
  if (settings.endpoint.empty()) warn_of_unused(settings, "llm cache timeout retries", "without --endpoint");
  if (fs::is_directory(settings.output_jsonl))
    refuse("{}: is not a regular file; name a file to write", settings.output_jsonl.string());
  const std::string name = literal_pattern(settings.output_jsonl.filename().string());
  OutputFolder output(settings.output_jsonl.parent_path(), {"knowledge", name});

  const text::Glossary glossary = choose_glossary(settings);
  std::optional<net::Chat> chat;
  if (!settings.endpoint.empty()) {
    chat.emplace(net::ChatSettings{
        .endpoint = settings.endpoint,
        .model = settings.llm,
        .key = environment("PATHVG_API_KEY"),
        .cache = settings.cache.empty() ? fs::path(settings.output_jsonl.string() + ".cache") : settings.cache,
        .timeout_seconds = settings.timeout,
        .retries = settings.retries});
  }
  std::map<std::string, std::string> failures;
  const KnowledgeResult result =
      fill_file(settings, output.staging() / settings.output_jsonl.filename(), [&](const std::string& expression) {
        std::vector<std::string> sentences = glossary.explain(expression);
        if (!sentences.empty() || !chat) return sentences;
        // A failure is not cached, and the rows that share the expression must not each ask again.
        if (failures.contains(expression)) return sentences;
        Json messages = Json::parse(knowledge_preamble);
        messages.push_back({{"role", "user"}, {"content", expression}});
        const net::ChatAnswer answer = chat->ask(messages, expression);
        sentences = sentences_in(answer.text, expression);
        if (sentences.empty())
          failures[expression] =
              answer.failure.empty() ? "the answer explains no term: " + excerpt(answer.text) : answer.failure;
        return sentences;
      });
  std::vector<std::string> unexplained;
  for (const auto& [expression, why] : failures) unexplained.push_back(fmt::format("{}: {}", excerpt(expression), why));
  if (!failures.empty() && result.had_knowledge + result.gained_knowledge == 0)
    fail("the model explained none of the expressions:{}", list_some(unexplained));
  if (!failures.empty()) log_warning("{} expressions got no knowledge:{}", failures.size(), list_some(unexplained));
  output.add_staged();
  if (chat)
    log_info("sent {} questions; the answers are model-generated, so read some before you train on them",
             chat->questions_sent());
  return result;
}

Json run_knowledge(const Call& call) {
  const auto settings = settings_from<KnowledgeSettings>(call.flags);
  const auto [rows, had, gained] = add_knowledge(settings);
  call.print("wrote {} rows to {}: {} had knowledge, {} gained it, {} have none\n", rows,
             settings.output_jsonl.string(), had, gained, rows - had - gained);
  return {{"rows", rows}, {"had_knowledge", had}, {"gained_knowledge", gained}};
}

}  // namespace

Command knowledge_command() {
  return {"knowledge",
          "Add sentences that explain each expression's terms to a split",
          "--input_jsonl train.jsonl --glossary terms.txt --output_jsonl explained.jsonl",
          "",
          declared<KnowledgeSettings>(),
          run_knowledge};
}

}  // namespace pathvg::commands
