#include <fmt/ranges.h>

#include "apps/reports/model.h"
#include "base/output/table.h"
#include "commands/settings.h"
#include "grounding/compat/released_file.h"
#include "grounding/models/spec.h"
#include "grounding/outlining/spec.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/tensors/pth.h"
#include "ml/tiles/feature_file.h"

namespace pathvg::commands {
namespace {

struct InfoSettings {
  fs::path checkpoint;
  fs::path vocab;
  bool json = false;

  void declare(OptionSet& set);
};

struct Description {
  Json json;
  std::string text;
};

constexpr int info_format_version = 1;

std::string confidence_of(const grounding::ModelSpec& spec) {
  if (!grounding::traits_of(spec.options).has_confidence) return "none";
  return spec.scores_each_position() ? "per_position" : "softmax";
}

std::string describe_answers(const grounding::ModelSpec& spec) {
  if (!grounding::traits_of(spec.options).has_confidence)
    return "one box, without a confidence; it cannot search slides";
  if (!spec.scores_each_position()) return "ranked boxes, whose confidence (version 1) is too high to count them by";
  return spec.trained_texts.has_negatives ? "any number of boxes, each with its own confidence"
                                          : "ranked boxes with confidences; no row told it that a text is absent";
}

std::string table_of_texts(const grounding::ModelSpec& spec) {
  Cells rows{{"text", "training boxes"}};
  const auto add_threshold = [&](const text::Threshold& fitted) {
    rows.back().insert(rows.back().end(),
                       {fmt::format("{:.2f}", fitted.value), fmt::format("{:.1f}", 100 * fitted.precision),
                        fmt::format("{:.1f}", 100 * fitted.recall), std::to_string(fitted.targets)});
  };
  for (const auto& [text, boxes] : spec.trained_texts.commonest) {
    rows.push_back({text, std::to_string(boxes)});
    for (const auto& [held_out, fitted] : spec.thresholds.by_text) {
      if (text::text_key(held_out) == text::text_key(text)) add_threshold(fitted);
    }
  }
  if (spec.thresholds.shared) {
    rows[0].insert(rows[0].end(), {"threshold", "precision", "recall", "held-out boxes"});
    rows.push_back({"(texts without their own)", ""});
    add_threshold(*spec.thresholds.shared);
  }
  return text_table(rows);
}

Description describe_report_model(const fs::path& file, const tensors::Safetensors& contents) {
  const auto spec = within(file.string(), [&] { return reports::ReportModelSpec::from_metadata(contents.metadata); });
  const std::vector<std::string>& organs = spec.vocabulary.choices()[reports::Vocabulary::organ_choice].values;
  Json json = {{"version", info_format_version},   {"checkpoint", file.string()},  {"model", "reports"},
               {"encoder", spec.features.encoder}, {"width", spec.features.width}, {"organs", organs}};
  Cells rows{{"finding", "training reports"}};
  for (const reports::KnownFinding& finding : spec.vocabulary.findings()) {
    if (finding.name.empty()) continue;
    json["findings"][finding.name] = finding.examples;
    rows.push_back({finding.name, std::to_string(finding.examples)});
  }
  json["config"] = nn::stored_config(contents);
  return {json, fmt::format("{}\nmodel: reports from {} numbers a tile, by the encoder {}\norgans: {}\n\n{}",
                            file.string(), spec.features.width,
                            spec.features.encoder.empty() ? "that made its features" : spec.features.encoder,
                            fmt::join(organs, ", "), text_table(rows))};
}

Description describe_object_model(const fs::path& file, const tensors::Safetensors& contents) {
  const auto spec = within(file.string(), [&] { return outlining::ObjectSpec::from_metadata(contents.metadata); });
  Cells rows{{"text", "gives", "precision", "recall", "held-out objects"}};
  for (const auto& [text, kind, all_text, validation, model] : spec.taught_classes()) {
    rows.push_back({text, std::array{"outlines", "points", "tissue"}[static_cast<size_t>(kind)]});
    if (validation)
      rows.back().insert(rows.back().end(),
                         {fmt::format("{:.1f}", 100 * validation->precision),
                          fmt::format("{:.1f}", 100 * validation->recall), std::to_string(validation->targets)});
  }
  if (const std::string& all_text = spec.classes[0].all_text; !all_text.empty())
    rows.push_back({all_text, "all of them"});
  const Json json = {{"version", info_format_version},
                     {"checkpoint", file.string()},
                     {"model", grounding::objects_model},
                     {"backbone", spec.vit ? spec.backbone : "none"},
                     {"working_mpp", spec.mpp},
                     {"image_mpp", spec.image_mpp > 0 ? Json(spec.image_mpp) : Json()},
                     {"classes", objects::classes_to_json(spec.taught_classes())},
                     {"config", nn::stored_config(contents)}};
  const std::string scale = spec.image_mpp > 0
                                ? fmt::format("it reads at {:.3g} microns a pixel, and learnt from images of {:.3g}",
                                              spec.mpp, spec.image_mpp)
                                : "unknown, since its training rows had no mpp";
  return {json, fmt::format("{}\nmodel: objects{}\nscale: {}\n\n{}", file.string(),
                            spec.vit ? " with " + spec.backbone : "", scale, text_table(rows))};
}

void InfoSettings::declare(OptionSet& set) {
  set.add("checkpoint", &checkpoint,
          "A checkpoint, a run's folder, a released .pth file, or a slide's .h5 file of features; the flag may be left "
          "out")
      .positional();
  set.add("vocab", &vocab, grounding::vocab_help);
  set.add("json", &json, "Print a JSON object in place of the description");
}

Json model_to_json(const grounding::Checkpoint& checkpoint, const grounding::ModelSpec& spec) {
  Json json = {{"version", info_format_version},
               {"checkpoint", checkpoint.path().string()},
               {"model", spec.options.model},
               {"backbone", spec.options.backbone},
               {"imsize", spec.input.imsize},
               {"confidence", confidence_of(spec)},
               {"fields_of_view", spec.fields_of_view},
               {"trained_with_knowledge", spec.trained_with_knowledge},
               {"trained_with_negatives", spec.trained_texts.has_negatives},
               {"text_count", spec.trained_texts.count},
               {"texts", Json::object()},
               {"thresholds", spec.thresholds.to_json()},
               {"config", checkpoint.config()}};
  for (const auto& [text, boxes] : spec.trained_texts.commonest) json["texts"][text] = boxes;
  return json;
}

std::string model_to_text(const fs::path& checkpoint, const grounding::ModelSpec& spec) {
  std::string text = fmt::format("{}\nmodel: {} with {} at {} px\nanswers: {}\n", checkpoint.string(),
                                 spec.options.model, spec.options.backbone, spec.input.imsize, describe_answers(spec));
  text += spec.fields_of_view.empty()
              ? "scale: unknown, since its training rows had no mpp\n"
              : fmt::format("scale: images {:.0f} microns wide\n", fmt::join(spec.fields_of_view, " and "));
  if (spec.trained_with_knowledge)
    text += fmt::format("knowledge: a glossary of {} terms\n", spec.glossary.entries().size());
  if (spec.scores_each_position() && !spec.thresholds.shared)
    text += fmt::format("threshold: {}, since none was fitted on held-out data\n", spec.threshold_for(""));
  const text::TrainedTexts& trained = spec.trained_texts;
  if (trained.count == 0) return text + "texts: this checkpoint does not record them\n";
  return fmt::format("{}texts: {}{}\n\n{}", text, trained.count,
                     trained.count > trained.commonest.size() ? ", of which these are the commonest" : "",
                     table_of_texts(spec));
}

/// Reads the whole file, and so finds any fault in it.
Description describe_features(const fs::path& file) {
  const tiles::FeatureFileInfo contents = tiles::read_feature_file(file).info;
  const auto if_known = [](double value) { return value > 0 ? Json(value) : Json(); };
  const Json json = {{"version", info_format_version},
                     {"file", file.string()},
                     {"tool", contents.tool},
                     {"encoder", contents.encoder},
                     {"slide", contents.slide_file},
                     {"tiles", contents.tiles},
                     {"width", contents.width},
                     {"unit", contents.in_microns ? "um" : "px"},
                     {"tile_side", if_known(contents.side)},
                     {"mpp", if_known(contents.mpp)}};

  const char* unit = contents.in_microns ? "microns" : "level-0 pixels";
  return {json,
          fmt::format("{}\nwritten by: {}\nencoder: {}\nfeatures: {} tiles, with {} numbers each\na tile's side: {}\n",
                      file.string(), contents.tool, contents.encoder.empty() ? "not recorded" : contents.encoder,
                      contents.tiles, contents.width,
                      contents.side > 0 ? fmt::format("{:g} {}", contents.side, unit) : "not recorded")};
}

Description describe(const InfoSettings& settings) {
  require(!settings.checkpoint.empty(), "checkpoint");
  if (tiles::is_feature_file(settings.checkpoint)) return describe_features(settings.checkpoint);
  if (const fs::path file = nn::checkpoint_file(settings.checkpoint); !tensors::is_pth_file(file)) {
    const tensors::Safetensors contents = tensors::read_safetensors(file);
    if (outlining::ObjectSpec::describes(contents.metadata)) return describe_object_model(file, contents);
    if (reports::ReportModelSpec::describes(contents.metadata)) return describe_report_model(file, contents);
  }
  const grounding::Checkpoint checkpoint = compat::open_checkpoint(settings.checkpoint);
  const grounding::ModelSpec spec = checkpoint.spec(settings.vocab);
  return {model_to_json(checkpoint, spec), model_to_text(checkpoint.path(), spec)};
}

Json run_info(const Call& call) {
  const auto settings = settings_from<InfoSettings>(call.flags);
  const auto [json, text] = describe(settings);
  return call.show(settings.json, json, text);
}

}  // namespace

Command info_command() {
  return {"info",
          "Tell what a checkpoint knows, or what a file of features holds",
          "runs/first",
          "",
          declared<InfoSettings>(),
          run_info};
}

}  // namespace pathvg::commands
