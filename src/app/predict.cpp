#include "pathvg/data/annotation.h"
#include "pathvg/infer/predictor.h"
#include "settings.h"

namespace pathvg {

void PredictSettings::declare(OptionSet& set) {
  set.begin_group("Prediction");
  set.add("resume", &resume, "The checkpoint, ours or released");
  set.add("image", &image, "A JPEG, PNG or TIFF file");
  set.add("text", &text, "What to find");
  set.add("config", &config, "A training config, in whose data_root a missing image is looked for");
  set.add("vocab", &vocab, "A vocab.txt for a released checkpoint; by default bert-base-uncased's");
  set.add("top_k", &top_k, "dense: how many boxes to give").range(1, 1000);
  set.add("imsize", &imsize, "dense: another canvas size than in training").range(0, 4096);
  set.add("json", &json, "Print a JSON object, not a table");
  runtime.declare(set);
}

void run_predict(const Json& flags) {
  const auto settings = settings_from<PredictSettings>(flags);
  require(settings.resume, "resume");
  require(settings.image, "image");
  require(settings.text, "text");
  DataOptions data;
  assign_known(data, read_training_config(settings.config));
  const fs::path in_root = fs::path(data.data_root) / settings.image;
  const fs::path image = !fs::exists(settings.image) && fs::exists(in_root) ? in_root : fs::path(settings.image);
  const Predictor predictor(settings.resume, {settings.runtime.device, settings.runtime.precision, settings.vocab,
                                              settings.imsize, settings.runtime.threads});
  const std::vector<ScoredBox> boxes = predictor.predict(image, {{settings.text}}, settings.top_k)[0].boxes;
  if (settings.json) {
    Json result = {{"image", settings.image},
                   {"text", settings.text},
                   {"pred_box", box_to_json(boxes[0].box)},
                   {"score", boxes[0].score}};
    for (const auto& [box, score] : boxes) result["boxes"].push_back({{"box", box_to_json(box)}, {"score", score}});
    fmt::print("{}", json_line(result));
    return;
  }
  fmt::print("{:>8}{:>8}{:>8}{:>8}{:>8}\n", "x1", "y1", "x2", "y2", "score");
  for (const auto& [box, score] : boxes)
    fmt::print("{:8.1f}{:8.1f}{:8.1f}{:8.1f}{:8.3f}\n", box.x1, box.y1, box.x2, box.y2, score);
}

}  // namespace pathvg
