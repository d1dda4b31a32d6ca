#include <optional>

#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/infer/predictor.h"
#include "pathvg/render/drawing.h"
#include "settings.h"

namespace pathvg {
namespace {

struct ImageQueries {
  std::string name;  // As the user gave it.
  fs::path file;
  std::vector<Query> queries;
};

std::vector<std::string> texts_under(const Json& row, const char* key) {
  std::vector<std::string> texts;
  if (!row.contains(key) || row[key].is_null()) return texts;
  for (const Json& text : row[key].is_array() ? row[key] : Json::array({row[key]})) {
    if (!text.is_string()) refuse("{} must be text in quotes, not {}", key, excerpt(text));
    texts.push_back(text.get<std::string>());
  }
  return texts;
}

/// A split is such a file too. Neighbouring rows of one image share its encoding.
std::vector<ImageQueries> read_queries(const fs::path& path, const fs::path& root) {
  std::vector<ImageQueries> images;
  Split places{"", path, {}};
  refuse_bad_rows(read_jsonl(path, [&](const Json& row, size_t line) {
    const std::vector<std::string> names = texts_under(row, "image");
    std::vector<std::string> texts = texts_under(row, row.contains("text") ? "text" : "expression");
    if (!row.contains("text") && texts.size() > 1) texts.resize(1);
    if (names.size() != 1 || texts.empty() || std::ranges::any_of(texts, &std::string_view::empty, trim))
      refuse("a query needs one image, and a text or expression");
    if (images.empty() || images.back().name != names[0]) {
      images.push_back({names[0], as_given_or_under(names[0], root), {}});
      Annotation& place = places.rows.emplace_back();
      place.image = names[0];
      place.line = line;
    }
    for (const std::string& text : texts) images.back().queries.push_back({text, texts_under(row, "knowledge")});
  }));
  if (images.empty()) refuse("{}: holds no query", path.string());
  DataOptions data;
  data.data_root = path.parent_path();
  locate_images(places, data);
  for (size_t i = 0; i < images.size(); ++i) {
    if (!places.rows[i].file.empty() &&
        (!fs::exists(images[i].file) || fs::exists(path.parent_path() / images[i].name)))
      images[i].file = places.rows[i].file;
  }
  return images;
}

std::vector<ImageQueries> gather_queries(const PredictSettings& settings) {
  const fs::path root = data_root_of(settings.config);
  if (!settings.queries.empty()) {
    if (!settings.image.empty() || !settings.text.empty()) refuse("give either --queries, or --image and --text");
    return read_queries(settings.queries, root);
  }
  require(settings.image, "image");
  if (settings.text.empty()) require("", "text");
  std::vector<Query> queries;
  for (const std::string& text : settings.text) queries.push_back({text});
  const fs::path path = as_given_or_under(settings.image, root);
  if (!fs::is_directory(path)) return {{settings.image, path, queries}};
  std::vector<ImageQueries> images;
  for (const fs::path& file : files_in(path, image_extensions)) images.push_back({file, file, queries});
  if (images.empty()) refuse("{}: holds no JPEG, PNG or TIFF file", path.string());
  return images;
}

Json answer_to_json(const std::string& image, const Query& query, const std::vector<ScoredBox>& boxes) {
  Json answer = {
      {"image", image}, {"text", query.text}, {"pred_box", box_to_json(boxes[0].box)}, {"score", boxes[0].score}};
  for (const auto& [box, score] : boxes) answer["boxes"].push_back({{"box", box_to_json(box)}, {"score", score}});
  return answer;
}

/// Prints answers, and keeps them with their pictures if there is an output folder.
class AnswerWriter {
 public:
  AnswerWriter(const PredictSettings& settings, bool several)
      : settings_(settings), folder_(settings.output_dir), several_(several) {
    if (folder_.empty()) return;
    refuse_same_file(settings.queries, folder_ / "predictions.jsonl");
    refuse_same_file(settings.image, folder_);
    file_.emplace(folder_ / "predictions.jsonl");
  }

  void add(const ImageQueries& image, const std::vector<Prediction>& predictions) {
    const Image pixels = file_ ? read_image(image.file) : Image();
    for (size_t i = 0; const auto& [boxes, heat] : predictions) {
      Json answer = answer_to_json(image.name, image.queries[i++], boxes);
      if (file_) {
        const std::string stem = fmt::format("{:04}_{:.60}", ++count_, image.file.stem().string());
        write_image(folder_ / (stem + "_overlay.jpg"), with_boxes(pixels, boxes));
        write_image(folder_ / (stem + "_heat.jpg"), with_heat(pixels, heat));
        answer.update({{"overlay", stem + "_overlay.jpg"}, {"heat_map", stem + "_heat.jpg"}});
        file_->write(json_line(answer));
      }
      print(answer, boxes);
    }
  }

  void finish() {
    if (!file_) return;
    file_->commit();
    logger().info("boxes, overlays and heat maps are in {}", folder_.string());
  }

 private:
  void print(const Json& answer, const std::vector<ScoredBox>& boxes) const {
    if (settings_.json) return fmt::print("{}", json_line(answer));
    if (several_) fmt::print("{}: {}", answer["image"].get<std::string>(), json_line(answer["text"]));
    fmt::print("{:>8}{:>8}{:>8}{:>8}{:>8}\n", "x1", "y1", "x2", "y2", "score");
    for (const auto& [box, score] : boxes)
      fmt::print("{:8.1f}{:8.1f}{:8.1f}{:8.1f}{:8.3f}\n", box.x1, box.y1, box.x2, box.y2, score);
  }

  const PredictSettings& settings_;
  fs::path folder_;
  bool several_;
  std::optional<AtomicFile> file_;
  size_t count_ = 0;
};

}  // namespace

void PredictSettings::declare(OptionSet& set) {
  set.begin_group("Prediction");
  set.add("resume", &resume, "The checkpoint, ours or released");
  set.add("image", &image, "A JPEG, PNG or TIFF file, or a folder of them");
  set.add("text", &text, "What to find; may be repeated");
  set.add("queries", &queries, "Instead, a JSONL file of rows with image and text, or a split");
  set.add("output_dir", &output_dir, "A folder for predictions.jsonl, overlays and heat maps");
  set.add("config", &config, "A training config, in whose data_root a missing image is looked for");
  set.add("top_k", &top_k, "dense: how many boxes to give").range(1, 1000);
  set.add("json", &json, "Print a JSON object for each query, not a table");
  load.declare(set);
  runtime.declare(set);
}

void run_predict(const Json& flags) {
  const auto settings = settings_from<PredictSettings>(flags);
  require(settings.resume, "resume");
  const std::vector<ImageQueries> images = gather_queries(settings);
  const auto& [vocab, imsize, max_query_len, knowledge_segments] = settings.load;
  const Predictor predictor(settings.resume, {settings.runtime.device, settings.runtime.precision, vocab, imsize,
                                              settings.runtime.threads, max_query_len, knowledge_segments});
  AnswerWriter writer(settings, images.size() > 1 || images[0].queries.size() > 1);
  std::vector<std::string> problems;
  for (const ImageQueries& image : images) {
    try {
      writer.add(image, predictor.predict(image.file, image.queries, settings.top_k));
    } catch (const InputError& error) {
      problems.emplace_back(error.what());
    }
  }
  if (problems.size() == images.size()) refuse("{}", problems[0]);
  writer.finish();
  if (!problems.empty())
    refuse("{} of {} images got no answer:{}", problems.size(), images.size(), list_some(problems));
}

}  // namespace pathvg
