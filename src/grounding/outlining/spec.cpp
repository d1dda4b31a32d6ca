#include "grounding/outlining/spec.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"

namespace pathvg::outlining {
namespace {

constexpr const char* spec_key = "pathvg.object_model";
constexpr int object_model_version = 1;

}  // namespace

int ObjectSpec::object_classes() const {
  return static_cast<int>(std::ssize(classes) - std::ranges::count(classes, Kind::tissue, &objects::ObjectClass::kind));
}

std::vector<objects::ObjectClass> ObjectSpec::taught_classes() const {
  objects::Findings none{classes};
  if (namer) namer->rename(none);
  return none.classes;
}

tensors::Metadata ObjectSpec::to_metadata() const {
  Json json = {{"version", object_model_version},
               {"classes", objects::classes_to_json(classes)},
               {"width", width},
               {"mpp", mpp},
               {"image_mpp", image_mpp},
               {"typical_side", typical_side},
               {"least_area", limits.least_area},
               {"least_score", limits.least_score},
               {"least_tissue_area", limits.least_tissue_area},
               {"least_dip", limits.least_dip}};
  if (std::optional<encoders::VitOptions> options = vit)
    json.update({{"backbone", backbone},
                 {"vit", OptionSet(*options).values()},
                 {"colour_mean", vit_colours.mean},
                 {"colour_deviation", vit_colours.deviation}});
  if (namer) json["namer"] = namer->to_json();
  return {{spec_key, json.dump()}};
}

ObjectSpec ObjectSpec::from_metadata(const tensors::Metadata& metadata) try {
  if (!describes(metadata)) refuse("is no objects model; train one with --config objects.json");
  const Json json = parse_json(metadata.at(spec_key));
  check_format_version("objects model", json.at("version"), object_model_version);
  ObjectSpec spec{objects::classes_from_json(json.at("classes")),
                  json.at("width"),
                  json.at("mpp"),
                  json.at("image_mpp"),
                  json.at("typical_side"),
                  {json.at("least_area"), json.at("least_score"), json.at("least_tissue_area"),
                   json.value("least_dip", objects::Limits().least_dip)}};
  if (json.contains("vit")) {
    spec.backbone = json.at("backbone");
    spec.vit = settings_from<encoders::VitOptions>(json["vit"]);
    spec.vit_colours = {json.at("colour_mean"), json.at("colour_deviation")};
  }
  if (json.contains("namer")) spec.namer = objects::Namer::from_json(json["namer"]);
  const auto is_object = [](const objects::ObjectClass& one) { return one.kind != Kind::tissue; };
  if (spec.classes.empty() || spec.classes.size() > 250 || !std::ranges::is_partitioned(spec.classes, is_object) ||
      spec.width < 1 || spec.width > 64 || spec.mpp <= 0)
    refuse("the description of its model is damaged");
  return spec;
} catch (const Json::exception& error) {
  refuse("the description of its model is damaged: {}", error.what());
}

bool ObjectSpec::describes(const tensors::Metadata& metadata) { return metadata.contains(spec_key); }

}  // namespace pathvg::outlining
