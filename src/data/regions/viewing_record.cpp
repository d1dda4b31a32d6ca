#include "data/regions/viewing_record.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/geometry/box_json.h"
#include "data/regions/geojson.h"

namespace pathvg::regions {
namespace {

constexpr int actions_version = 1;

double as_seconds(int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

Json whole_corners(const Box& box) {
  return {std::llround(box.x1), std::llround(box.y1), std::llround(box.x2), std::llround(box.y2)};
}

Action action_from_json(const Json& json, const SlideFacts& slide) {
  const Json draft = json.value("draft", Json::object());
  const Box box = intersection(parse_box(json.at("box"), "box"), slide.bounds);
  const Origin origin = json.at("kind") == "peek" ? Origin::peek : Origin::inspect;
  Action action{{{box}, draft.value("text", ""), 0, id_for(box, class_of(origin), origin_of(slide.bounds)), origin},
                draft.value("reason", ""),
                json.at("magnification")};
  action.start = std::llround(1000 * json.at("start").get<double>());
  action.milliseconds = std::llround(1000 * json.at("seconds").get<double>());
  action.viewing = json.value("viewing", 1);
  if (action.box.area() == 0) refuse("the box {} has no area on the slide", excerpt(json["box"]));
  if (json.contains("inside")) action.inside = json["inside"].get<size_t>();
  return action;
}

}  // namespace

Json action_to_json(const Action& action, const std::string& drafted_by) {
  Json json = {{"kind", name_of(action.origin)},
               {"box", whole_corners(action.box)},
               {"magnification", action.magnification},
               {"start", as_seconds(action.start)},
               {"seconds", as_seconds(action.milliseconds)},
               {"viewing", action.viewing}};
  if (action.inside) json["inside"] = *action.inside;
  if (!action.text.empty() || !action.reason.empty())
    json["draft"] = {{"text", action.text}, {"reason", action.reason}, {"generated_by", drafted_by}};
  return json;
}

ViewingRecord ViewingRecord::read(const fs::path& path) {
  const Json json = read_json(path);
  return within(path.string(), [&] {
    try {
      check_format_version("file of actions", json.at("version"), actions_version);
      const Json draft = json.value("draft", Json::object());
      ViewingRecord record{.slide = {.size = {json.at("size").at(0), json.at("size").at(1)},
                                     .bounds = parse_box(json.at("bounds"), "bounds"),
                                     .objective = json.at("objective"),
                                     .mpp = json.at("mpp"),
                                     .digest = json.value("slide_digest", "")},
                           .impression = draft.value("impression", ""),
                           .drafted_by = draft.value("generated_by", "")};
      if (!json.at("slide").is_null()) record.slide.path = path.parent_path() / json["slide"].get<std::string>();
      for (const Json& action : json.at("actions")) record.actions.push_back(action_from_json(action, record.slide));
      return record;
    } catch (const Json::exception& error) {
      refuse("is not the actions.json of pathvg viewing: {}", error.what());
    }
  });
}

void ViewingRecord::write(const fs::path& path, const fs::path& folder) const {
  Json head = {{"version", actions_version},
               {"slide", nullptr},
               {"size", {slide.size.width, slide.size.height}},
               {"bounds", whole_corners(slide.bounds)},
               {"objective", slide.objective},
               {"mpp", slide.mpp}};
  if (!slide.path.empty())
    head["slide"] =
        (fs::proximate(fs::absolute(slide.path).parent_path(), fs::absolute(folder)) / slide.path.filename()).string();
  if (!slide.digest.empty()) head["slide_digest"] = slide.digest;
  if (!drafted_by.empty()) head["draft"] = {{"impression", impression}, {"generated_by", drafted_by}};
  // The actions are written one to a line, without holding them all as JSON.
  AtomicFile file(path);
  std::string text = json_line(head);
  file.write(text.substr(0, text.rfind('}')) + ",\"actions\":[");
  for (const Action& action : actions) {
    text = json_line(action_to_json(action, drafted_by));
    text.pop_back();
    file.write((&action == actions.data() ? "\n" : ",\n") + text);
  }
  file.write("\n]}\n");
  file.commit();
}

void ViewingRecord::write_geojson(const fs::path& path) const {
  GeoJsonWriter file(path, origin_of(slide.bounds));
  for (const Action& action : actions) {
    file.add(action, class_of(action.origin), action.origin == Origin::peek ? 1 : 0,
             {{"viewing", action.viewing},
              {"magnification", action.magnification},
              {"start", as_seconds(action.start)},
              {"seconds", as_seconds(action.milliseconds)}});
  }
  file.commit();
}

}  // namespace pathvg::regions
