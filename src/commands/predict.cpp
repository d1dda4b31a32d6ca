#include <set>

#include "base/geometry/box_json.h"
#include "base/output/drawing.h"
#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "commands/settings.h"
#include "data/splits/image_files.h"
#include "grounding/compat/released_file.h"
#include "grounding/models/options.h"
#include "grounding/outlining/network.h"
#include "ml/device/options.h"
#include "pathvg/core/box.h"
#include "pathvg/infer/predictor.h"

namespace pathvg::commands {
namespace {

struct PredictSettings {
  fs::path checkpoint;
  std::vector<std::string> image;
  std::vector<std::string> text;
  fs::path queries;
  fs::path output_dir;
  fs::path config;
  fs::path data_root = ".";
  int top_k = 1;
  double mpp = 0;
  bool all = false;
  bool json = false;
  grounding::LoadOptions load;
  device::RuntimeOptions runtime;

  void declare(OptionSet& set);
};

struct Answer {
  std::string image;  ///< As the user gave it.
  std::string text;
  std::vector<ScoredBox> boxes;          ///< Best first. With `all`, there may be none.
  std::optional<double> threshold = {};  ///< With `all`, the confidence that the boxes reach.
  std::string overlay = {};              ///< The pictures' names in the output folder; empty without one.
  std::string heat_map = {};
  std::optional<std::vector<Polygon>> outlines = {};  ///< From an objects model, one for each box.

  /// A row of predictions.jsonl.
  [[nodiscard]] Json to_json() const;
};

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
  datasets::Split places{"", path, {}};
  datasets::refuse_bad_rows(read_jsonl(path, [&](const Json& row, size_t line) {
    const std::vector<std::string> names = texts_under(row, "image");
    std::vector<std::string> texts = texts_under(row, row.contains("text") ? "text" : "expression");
    if (!row.contains("text") && texts.size() > 1) texts.resize(1);
    if (names.size() != 1 || texts.empty() || std::ranges::any_of(texts, &std::string_view::empty, trim))
      refuse("a query needs one image, and a text or expression");
    if (images.empty() || images.back().name != names[0]) {
      images.push_back({names[0], as_given_or_under(names[0], root), {}});
      datasets::Annotation& place = places.rows.emplace_back();
      place.image = names[0];
      place.line = line;
    }
    // As in eval, a row whose sentences are all blank has no knowledge, and so gets the glossary's.
    std::vector<std::string> knowledge = texts_under(row, "knowledge");
    if (std::ranges::all_of(knowledge, &std::string_view::empty, trim)) knowledge.clear();
    for (const std::string& text : texts) images.back().queries.push_back({text, knowledge});
  }));
  if (images.empty()) refuse("{}: holds no query", path.string());
  datasets::DataOptions data;
  data.data_root = path.parent_path();
  datasets::locate_images(places, data);
  for (size_t i = 0; i < images.size(); ++i) {
    if (!places.rows[i].file.empty() &&
        (!fs::exists(images[i].file) || fs::exists(path.parent_path() / images[i].name)))
      images[i].file = places.rows[i].file;
  }
  return images;
}

std::vector<ImageQueries> gather_queries(const PredictSettings& settings) {
  const fs::path& root = settings.data_root;
  if (!settings.queries.empty()) {
    if (!settings.image.empty() || !settings.text.empty()) refuse("give either --queries, or --image and --text");
    return read_queries(settings.queries, root);
  }
  require(!settings.image.empty(), "image");
  require(!settings.text.empty(), "text");
  std::vector<Query> queries;
  for (const std::string& text : settings.text) queries.push_back({text});
  std::vector<ImageQueries> images;
  for (const std::string& given : settings.image) {
    const fs::path path = as_given_or_under(given, root);
    if (!fs::is_directory(path)) {
      images.push_back({given, path, queries});
      continue;
    }
    if (!settings.output_dir.empty()) refuse_same_file(path, settings.output_dir);
    for (const fs::path& file : image::images_in(path)) images.push_back({file, file, queries});
  }
  return images;
}

/// Keeps answers, with their pictures, in an output folder.
class AnswerFolder {
 public:
  AnswerFolder(const PredictSettings& settings, const std::vector<ImageQueries>& images)
      : folder_(settings.output_dir),
        lock_(folder_),
        output_(folder_, claim_of(settings, images)),
        file_(output_.staging() / "predictions.jsonl") {}

  /// Writes the pictures, and notes their names in the answer.
  void add(Answer& answer, const fs::path& image_file, const image::Image& pixels, const HeatMap& heat) {
    constexpr int widest_jpeg = 65'500;
    const std::string stem = fmt::format("{:04}_{:.60}", ++count_, storable_name(image_file.stem()));
    std::vector<Shape> shapes;
    if (answer.outlines) std::ranges::transform(*answer.outlines, std::back_inserter(shapes), shape_of);
    answer.overlay = stem + "_overlay.jpg";
    answer.heat_map = stem + "_heat.jpg";
    image::write_image(
        output_.staging() / answer.overlay,
        shrunk(answer.outlines ? with_shapes(pixels, shapes) : with_boxes(pixels, answer.boxes), widest_jpeg));
    image::write_image(output_.staging() / answer.heat_map, shrunk(with_heat(pixels, heat), widest_jpeg));
    file_.write(json_line(answer.to_json()));
  }

  void finish() {
    file_.commit();
    output_.commit("predictions.jsonl");
    log_info("boxes, overlays and heat maps are in {}", folder_.string());
  }

 private:
  static OutputFolder::Claim claim_of(const PredictSettings& settings, const std::vector<ImageQueries>& images) {
    const char* names = R"(predictions\.jsonl|\d{4,}_.*_(overlay|heat)\.jpg)";
    OutputFolder::Claim claim{"predict", names, {settings.queries}};
    for (const ImageQueries& image : images) {
      std::error_code absent;
      if (fs::equivalent(fs::weakly_canonical(image.file, absent).parent_path(), settings.output_dir, absent))
        claim.inputs.push_back(image.file);
    }
    return claim;
  }

  fs::path folder_;
  FolderLock lock_;
  OutputFolder output_;
  AtomicFile file_;
  size_t count_ = 0;
};

PredictorOptions predictor_options(const PredictSettings& settings) {
  device::RuntimeOptions runtime = settings.runtime;
  return {.device = runtime.device,
          .precision = OptionSet(runtime).values()["precision"],
          .vocab = settings.load.vocab,
          .imsize = settings.load.imsize,
          .threads = runtime.threads,
          .max_query_len = settings.load.max_query_len,
          .knowledge_segments = settings.load.knowledge_segments,
          .mpp = settings.mpp};
}

void warn_of_doubts(const PredictSettings& settings, const Predictor& predictor,
                    const std::vector<ImageQueries>& images) {
  warn_of_unused(settings, "mpp", "on a model of boxes");
  constexpr size_t most_warnings = 5;
  std::set<std::string> doubts;
  for (const ImageQueries& image : images) {
    for (const Query& query : image.queries) {
      const std::string doubt = doubts.size() < most_warnings ? predictor.doubt_about(query.text) : "";
      if (!doubt.empty() && doubts.insert(doubt).second) log_warning("{}", doubt);
    }
  }
  if (!settings.all && settings.top_k == 1) return;
  const grounding::ModelSpec spec = compat::open_checkpoint(settings.checkpoint).spec(settings.load.vocab);
  if (!grounding::traits_of(spec.options).has_confidence)
    warn_of_unused(settings, "top_k", "on a model that gives one box");
  else if (settings.all && !spec.thresholds.shared)
    log_warning("this model has no threshold fitted on held-out data, so {} is used", spec.threshold_for(""));
}

void PredictSettings::declare(OptionSet& set) {
  set.begin_group("Prediction");
  set.add("checkpoint", &checkpoint, "The model to ask: a checkpoint, a run's folder, or a released .pth file");
  set.add("image", &image, "A JPEG, PNG, TIFF or BMP file, or a folder of them; may be repeated");
  set.add("text", &text, "What to find; may be repeated");
  set.add("queries", &queries, "A JSONL file of rows with image and text, or a split, in place of --image and --text");
  set.add("output_dir", &output_dir, "A folder for predictions.jsonl, overlays and heat maps");
  set.add("data_root", &data_root, "Look for an image in this folder if it is not at the path given");
  set.add("config", &config, "A training config, from which to take data_root");
  set.add("top_k", &top_k, "For dense: how many boxes to give for each query").range(1, 1000);
  set.add(
      "all", &all,
      "For dense and objects: give every box that reaches the checkpoint's threshold for the text, which may be none");
  set.add("mpp", &mpp, "For objects: the images' microns per pixel; 0 is the file's own, or else as in training")
      .range(0, 20);
  set.add("json", &json, "Print a JSON object for each query in place of a table");
  load.declare(set);
  runtime.declare(set);
}

Json Answer::to_json() const {
  Json row = {{"image", image}, {"text", text}, {"pred_box", nullptr}, {"score", nullptr}, {"boxes", Json::array()}};
  if (!boxes.empty()) row.update({{"pred_box", box_to_json(boxes[0].box)}, {"score", boxes[0].score}});
  if (threshold) row["threshold"] = *threshold;
  for (const auto& [box, score] : boxes) row["boxes"].push_back({{"box", box_to_json(box)}, {"score", score}});
  if (outlines) row["outlines"] = *outlines;
  if (!overlay.empty()) row.update({{"overlay", overlay}, {"heat_map", heat_map}});
  return row;
}

void print_answer(const Call& call, const Answer& answer, bool is_one_of_several) {
  if (is_one_of_several) call.print("{}: {}", answer.image, json_line(answer.text));
  if (answer.threshold) call.print("{} boxes reach the threshold of {:.2f}\n", answer.boxes.size(), *answer.threshold);
  if (!answer.boxes.empty()) call.print("{:>8}{:>8}{:>8}{:>8}{:>8}\n", "x1", "y1", "x2", "y2", "score");
  for (const auto& [box, score] : answer.boxes)
    call.print("{:8.1f}{:8.1f}{:8.1f}{:8.1f}{:8.3f}\n", box.x1, box.y1, box.x2, box.y2, score);
}

Json run_predict(const Call& call) {
  const auto settings = with_data_root_of_config<PredictSettings>(call.flags);
  require(!settings.checkpoint.empty(), "checkpoint");
  if (settings.all && settings.top_k > 1) refuse("give either --all or --top_k");
  const std::vector<ImageQueries> images = gather_queries(settings);
  const Predictor predictor(settings.checkpoint, predictor_options(settings));
  const bool gives_outlines = outlining::is_object_model(settings.checkpoint);
  if (!gives_outlines) warn_of_doubts(settings, predictor, images);
  std::optional<AnswerFolder> folder;
  if (!settings.output_dir.empty()) folder.emplace(settings, images);

  Json answers = Json::array();
  std::vector<std::string> failures;
  for (const ImageQueries& image : images) {
    stop_if_asked();
    const std::string failure = failure_of_item(image.name, [&] {
      const std::vector<Prediction> predictions = settings.all
                                                      ? predictor.find_all(image.file, image.queries)
                                                      : predictor.predict(image.file, image.queries, settings.top_k);
      const image::Image pixels = folder ? image::read_image(image.file) : image::Image();
      for (size_t i = 0; i < predictions.size(); ++i) {
        Answer answer{image.name, image.queries[i].text, predictions[i].boxes};
        if (gives_outlines) answer.outlines = predictions[i].outlines;
        if (settings.all) answer.threshold = predictor.threshold(answer.text);
        if (folder) folder->add(answer, image.file, pixels, predictions[i].heat);
        answers.push_back(answer.to_json());
        settings.json ? call.print("{}", json_line(answers.back()))
                      : print_answer(call, answer, images.size() > 1 || image.queries.size() > 1);
      }
    });
    if (!failure.empty()) failures.push_back(failure);
  }
  if (failures.size() == images.size()) {
    if (std::ranges::count(failures, failures[0]) == std::ssize(images)) refuse("{}", failures[0]);
    refuse("none of the {} images got an answer:{}", images.size(), list_some(failures));
  }
  if (folder) folder->finish();
  call.refuse_errors(failures, fmt::format("of {} images got no answer", images.size()));
  return {{"answers", answers}, {"failures", failures}};
}

}  // namespace

Command predict_command() {
  return {"predict",
          "Find what a text describes in an image",
          "--checkpoint runs/first --image field.jpg --text \"Tumor cell\" --all",
          "checkpoint image text queries all top_k mpp output_dir json device",
          declared<PredictSettings>(),
          run_predict};
}

}  // namespace pathvg::commands
