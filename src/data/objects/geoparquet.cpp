#include "data/objects/geoparquet.h"

#ifdef PATHVG_WITH_PARQUET
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/table_builder.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>
#endif

#include <nlohmann/json.hpp>

#include "data/objects/bytes.h"

namespace pathvg::objects {

#ifndef PATHVG_WITH_PARQUET

struct GeoParquetWriter::Parts {};

bool can_write_parquet() { return false; }
GeoParquetWriter::GeoParquetWriter(const fs::path& path,
                                   const std::vector<std::pair<std::string, CellType>>& /*columns*/) {
  fail("{}: this build has no Apache Arrow", path.string());
}
void GeoParquetWriter::add(const std::vector<Json>& /*cells*/, const Shape& /*shape*/) {}
void GeoParquetWriter::commit() {}

#else

namespace {

constexpr int64_t rows_in_a_group = 16'384;

/// The OGC's well-known binary.
std::string well_known_bytes(const Shape& shape) {
  constexpr uint8_t little_endian = 1;
  constexpr uint32_t point = 1;
  constexpr uint32_t polygon = 3;
  ByteWriter out;
  if (shape.kind == Kind::point) {
    out.put(little_endian, point, shape.centroid().x, shape.centroid().y);
    return out.bytes;
  }
  std::vector<Ring> rings = shape.rings.empty() ? Shape::rectangle(shape.box).rings : shape.rings;
  out.put(little_endian, polygon, static_cast<uint32_t>(rings.size()));
  for (Ring& ring : rings) {
    ring.push_back(ring[0]);
    out.put_list(ring);
  }
  return out.bytes;
}

std::shared_ptr<arrow::Schema> schema_of(const std::vector<std::pair<std::string, CellType>>& columns) {
  arrow::FieldVector fields;
  for (const auto& [name, type] : columns)
    fields.push_back(
        arrow::field(name, std::array{arrow::utf8(), arrow::int64(), arrow::float64()}[static_cast<size_t>(type)]));
  fields.push_back(arrow::field("geometry", arrow::binary()));
  // A null crs says that the coordinates are no places on Earth.
  const char* geo =
      R"({"version":"1.0.0","primary_column":"geometry","columns":{"geometry":{"encoding":"WKB","geometry_types":[],"crs":null}}})";
  return arrow::schema(fields, arrow::key_value_metadata({"geo"}, {geo}));
}

arrow::Status append_cell(arrow::ArrayBuilder& column, const Json& cell) {
  if (cell.is_null()) return column.AppendNull();
  if (cell.is_string()) return dynamic_cast<arrow::StringBuilder&>(column).Append(cell.get_ref<const std::string&>());
  if (auto* whole = dynamic_cast<arrow::Int64Builder*>(&column)) return whole->Append(cell.get<int64_t>());
  return dynamic_cast<arrow::DoubleBuilder&>(column).Append(cell.get<double>());
}

}  // namespace

struct GeoParquetWriter::Parts {
  explicit Parts(const fs::path& target) : path(target), file(target) {}

  void check(const arrow::Status& status) const {
    if (!status.ok()) fail("{}: cannot be written: {}", path.string(), status.message());
  }

  template <class Value>
  [[nodiscard]] Value checked(arrow::Result<Value> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  void flush() const { check(writer->WriteRecordBatch(*checked(rows->Flush()))); }

  fs::path path;
  AtomicFile file;
  std::shared_ptr<arrow::io::FileOutputStream> stream;
  std::unique_ptr<parquet::arrow::FileWriter> writer;
  std::unique_ptr<arrow::RecordBatchBuilder> rows;
};

bool can_write_parquet() { return true; }

GeoParquetWriter::GeoParquetWriter(const fs::path& path, const std::vector<std::pair<std::string, CellType>>& columns)
    : parts_(std::make_unique<Parts>(path)) {
  const auto schema = schema_of(columns);
  arrow::MemoryPool* memory = arrow::system_memory_pool();
  const auto layout = parquet::WriterProperties::Builder()
                          .memory_pool(memory)
                          ->disable_dictionary()
                          ->compression(parquet::Compression::SNAPPY)
                          ->max_row_group_length(rows_in_a_group)
                          ->build();
  parts_->stream = parts_->checked(arrow::io::FileOutputStream::Open(parts_->file.temporary()));
  parts_->writer = parts_->checked(parquet::arrow::FileWriter::Open(
      *schema, memory, parts_->stream, layout, parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  parts_->rows = parts_->checked(arrow::RecordBatchBuilder::Make(schema, memory));
}

void GeoParquetWriter::add(const std::vector<Json>& cells, const Shape& shape) {
  int column = 0;
  for (const Json& cell : cells) parts_->check(append_cell(*parts_->rows->GetField(column++), cell));
  auto* shapes = parts_->rows->GetFieldAs<arrow::BinaryBuilder>(column);
  parts_->check(shapes->Append(well_known_bytes(shape)));
  if (shapes->length() == rows_in_a_group) parts_->flush();
}

void GeoParquetWriter::commit() {
  parts_->flush();
  parts_->check(parts_->writer->Close());
  parts_->check(parts_->stream->Close());
  parts_->file.commit();
}

#endif

GeoParquetWriter::~GeoParquetWriter() = default;

}  // namespace pathvg::objects
