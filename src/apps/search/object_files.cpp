#include "apps/search/object_files.h"

#include <nlohmann/json.hpp>

#include "data/objects/geoparquet.h"
#include "data/regions/geojson.h"
#include "data/regions/record_file.h"
#include "data/regions/search_record.h"

namespace pathvg::search {
namespace {

/// To four decimal places, which keeps a million rows short.
Json measured(double value) { return std::isnan(value) ? Json() : Json(std::round(value * 1e4) / 1e4); }

objects::CellType type_of_column(const std::string& name) {
  if (name == "rank") return objects::CellType::whole_number;
  constexpr std::array texts{"slide", "text", "verdict", "id", "class", "parent"};
  return std::ranges::count(texts, name) > 0 ? objects::CellType::text : objects::CellType::number;
}

}  // namespace

std::vector<Column> ListedObjects::columns() {
  std::vector<Column> all{{"slide"},    {"text"},      {"rank"},    {"score"},
                          {"x1"},       {"y1"},        {"x2"},      {"y2"},
                          {"width_um"}, {"height_um"}, {"verdict"}, {.name = "id", .holds_keywords = true},
                          {"class"},    {"x"},         {"y"}};
  for (const char* name : objects::measure_names) all.push_back({name});
  all.push_back({.name = "parent", .holds_keywords = true});
  return all;
}

Region ListedObjects::region(size_t row, bool with_outline) const {
  const objects::Object& object = findings.objects[listing.rows[row].object];
  const objects::Sentence& sentence = listing.sentences[listing.rows[row].sentence];
  // A class's own row has the id by which its children know it, however the class was spelt.
  const std::string id =
      regions::id_for(object.box, sentence.clauses.empty() ? sentence.subject : sentence.text, slide.bounds.tl());
  return {with_outline ? object.shape() : Shape{object.box},
          sentence.text,
          measured(object.score),
          id,
          Origin::hit,
          object.verdict};
}

std::vector<Json> ListedObjects::cells(size_t row) const {
  const objects::Object& object = findings.objects[listing.rows[row].object];
  const Region own = region(row, false);
  const Box& box = object.box;
  const double mpp = slide.scale.mpp > 0 && object.kind != Kind::point ? slide.scale.mpp : NAN;
  std::vector<Json> values{slide_name,
                           own.text,
                           row + 1,
                           own.score,
                           box.x1,
                           box.y1,
                           box.x2,
                           box.y2,
                           measured(box.width() * mpp),
                           measured(box.height() * mpp),
                           own.verdict == Verdict::undecided ? Json() : Json(name_of(own.verdict)),
                           own.id,
                           findings.classes[object.class_number].text,
                           measured(object.centre.x),
                           measured(object.centre.y)};
  std::ranges::transform(object.measurements, std::back_inserter(values), measured);
  values.emplace_back();
  if (const std::optional<uint32_t> parent = listing.rows[row].parent) {
    const objects::Object& tissue = findings.objects[*parent];
    values.back() = regions::id_for(tissue.box, findings.classes[tissue.class_number].text, slide.bounds.tl());
  }
  return values;
}

void ListedObjects::write_record(const fs::path& path, const Json& head) const {
  regions::RecordWriter file(path, head);
  for (size_t row = 0; row < listing.rows.size(); ++row)
    file.add(regions::regions_to_json(std::array{region(row, false)}, slide.scale.mpp)[0]);
  file.commit();
}

void ListedObjects::write_geojson(const fs::path& path) const {
  regions::GeoJsonWriter file(path, slide.bounds.tl());
  for (size_t row = 0; row < listing.rows.size(); ++row) {
    const Region own = region(row, true);
    Json measurements = {{"score", own.score}};
    for (size_t measure = 0; const float value : findings.objects[listing.rows[row].object].measurements) {
      if (!std::isnan(value)) measurements[objects::measure_names[measure]] = measured(value);
      ++measure;
    }
    file.add(own, own.text, listing.rows[row].sentence, measurements);
  }
  file.commit();
}

void ListedObjects::write_tables(const fs::path& folder) const {
  const Table table(columns());
  AtomicFile csv(folder / "regions.csv");
  csv.write(table.csv_header());
  std::vector<std::pair<std::string, objects::CellType>> types;
  for (const Column& column : columns()) types.emplace_back(column.name, type_of_column(column.name));
  std::optional<objects::GeoParquetWriter> parquet;
  if (objects::can_write_parquet()) parquet.emplace(folder / "regions.parquet", types);
  for (size_t row = 0; row < listing.rows.size(); ++row) {
    const std::vector<Json> values = cells(row);
    csv.write(table.csv_line(values));
    if (parquet) parquet->add(values, findings.objects[listing.rows[row].object].shape());
  }
  csv.commit();
  if (parquet) parquet->commit();
}

}  // namespace pathvg::search
