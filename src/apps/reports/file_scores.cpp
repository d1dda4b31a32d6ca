#include "apps/reports/file_scores.h"

#include <fmt/ranges.h>

#include <map>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/net/embeddings.h"

namespace pathvg::reports {
namespace {

/// Looks texts up in a JSON object. Where a text is not there exactly, one with the same words will do.
template <class Value>
std::function<Value(const std::string&)> lookup_in(const fs::path& file, const char* kind) {
  const Json object = read_json(file);
  if (!object.is_object()) refuse("{}: must be a JSON object that gives each text a list of {}", file.string(), kind);
  std::map<std::string, Value> values;
  for (const auto& [text, value] : object.items()) {
    try {
      values.try_emplace(single_spaced(text), values[text] = value.template get<Value>());
    } catch (const Json::exception&) {
      refuse("{}: {} must have a list of {}, not {}", file.string(), excerpt(text), kind, excerpt(value));
    }
  }
  return [=](const std::string& text) {
    for (const std::string& spelling : {text, single_spaced(text)}) {
      if (const auto found = values.find(spelling); found != values.end()) return found->second;
    }
    if (!single_spaced(text).empty()) refuse("{}: lacks the text {}", file.string(), excerpt(text));
    return Value();
  };
}

std::function<std::vector<double>(const std::string&)> embeddings_from(const net::EmbeddingServer& server) {
  return [server, known = std::map<std::string, std::vector<double>>()](const std::string& text) mutable {
    stop_if_asked();
    // Servers refuse an empty text.
    if (!known.contains(text) && !trim(text).empty()) known[text] = net::fetch_embedding(server, text);
    return known[text];
  };
}

}  // namespace

ReportScores score_report_files(const ReportsAndTruth& settings) {
  const std::vector<SlideReport> truth = read_reports(settings.reports, settings.label_column);
  if (truth.empty()) refuse("{}: holds no report", settings.reports.string());
  const fs::path file =
      fs::is_directory(settings.predictions) ? settings.predictions / "reports.json" : settings.predictions;
  TextModels models;
  if (!settings.keywords.empty()) models.keywords = lookup_in<std::vector<std::string>>(settings.keywords, "keywords");
  if (!settings.embeddings.empty()) models.embedding = lookup_in<std::vector<double>>(settings.embeddings, "numbers");
  if (!settings.endpoint.empty())
    models.embedding = embeddings_from({settings.endpoint, settings.llm, environment("PATHVG_API_KEY")});
  ReportScores scores(truth, read_reports(file), models);
  if (scores.missing == scores.count)
    refuse("{}: has no prediction for any slide of {}; do both name the slides alike?", file.string(),
           settings.reports.string());
  if (scores.missing > 0)
    log_warning("{} of the {} slides have no prediction, and count as empty reports", scores.missing, scores.count);
  if (scores.unmatched > 0) log_info("{} predictions are of other slides, and are not scored", scores.unmatched);
  return scores;
}

}  // namespace pathvg::reports
