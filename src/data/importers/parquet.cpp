#include "data/importers/parquet.h"

#include "base/core/fail.h"

#ifdef PATHVG_WITH_PARQUET
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

#include "base/core/strings.h"
#endif

namespace pathvg::datasets {

#ifndef PATHVG_WITH_PARQUET

void require_parquet_support() {
  refuse("this build cannot read parquet files, since it was made without Apache Arrow; ./run build includes it");
}

void read_parquet(const fs::path& /*path*/, const std::function<void(const ParquetRow&)>& /*visit*/) {
  require_parquet_support();
}

#else
namespace {

/// A row group may hold gigabytes of images, so it is decoded a few rows at a time.
constexpr int64_t parquet_rows_at_once = 16;

void check_arrow(const arrow::Status& status) {
  if (!status.ok()) refuse("cannot be read as a parquet file: {}", status.message());
}

template <class Value>
Value arrow_value(arrow::Result<Value> result) {
  check_arrow(result.status());
  return std::move(result).ValueUnsafe();
}

bool holds_bytes(const arrow::DataType& type) {
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

/// The bytes of a text or binary scalar; empty for a null. The view points into the scalar's buffer.
std::string_view bytes_in_scalar(const arrow::Scalar& scalar) {
  return scalar.is_valid && holds_bytes(*scalar.type) ? static_cast<const arrow::BaseBinaryScalar&>(scalar).view() : "";
}

/// Converts a scalar to JSON. A null, or a type that has no place in a row of a split, becomes null.
Json scalar_to_json(const arrow::Scalar& scalar) {
  const arrow::Type::type type = scalar.type->id();
  if (!scalar.is_valid) return nullptr;
  if (arrow::is_string(type) || type == arrow::Type::STRING_VIEW) return bytes_in_scalar(scalar);
  if (arrow::is_integer(type) || type == arrow::Type::BOOL) return Json::parse(scalar.ToString());
  if (arrow::is_floating(type)) return parse_number(scalar.ToString()).value_or(NAN);
  if (type == arrow::Type::DICTIONARY)
    return scalar_to_json(*arrow_value(static_cast<const arrow::DictionaryScalar&>(scalar).GetEncodedValue()));
  if (!arrow::is_list(type)) return nullptr;
  const arrow::Array& items = *static_cast<const arrow::BaseListScalar&>(scalar).value;
  Json list = Json::array();
  for (int64_t index = 0; index < items.length(); ++index)
    list.push_back(scalar_to_json(*arrow_value(items.GetScalar(index))));
  return list;
}

bool is_image_type(const arrow::DataType& type) {
  if (type.id() != arrow::Type::STRUCT) return false;
  const auto bytes = static_cast<const arrow::StructType&>(type).GetFieldByName("bytes");
  return bytes != nullptr && holds_bytes(*bytes->type());
}

/// The index of the image column, or -1 if there is none.
int image_column_of(const arrow::Schema& schema) {
  int found = -1;
  for (int column = 0; column < schema.num_fields(); ++column) {
    const arrow::Field& field = *schema.field(column);
    if (is_image_type(*field.type()) && (found < 0 || field.name() == "image")) found = column;
  }
  return found;
}

/// The hub's detection sets keep an image's boxes in one cell, some as corners and some as a corner with sides.
void refuse_nested_boxes(const arrow::Schema& schema) {
  if (schema.GetFieldIndex("bbox") >= 0) return;
  for (const auto& field : schema.fields()) {
    const bool holds_boxes = ascii_lower(field->ToString()).find("box") != std::string::npos;
    if (holds_boxes && arrow::is_nested(field->type()->id()))
      refuse(
          "its column {} holds several boxes for each image, and does not say how to read their numbers; export the "
          "set as COCO for --coco, or give each box a row with the columns bbox and expression",
          field->name());
  }
}

void visit_parquet_row(const arrow::RecordBatch& batch, int64_t index, size_t number,
                       const std::function<void(const ParquetRow&)>& visit) {
  const int image_column = image_column_of(*batch.schema());
  ParquetRow row{.number = number, .image = {}, .fields = Json::object()};
  for (int column = 0; column < batch.num_columns(); ++column) {
    if (column == image_column) continue;
    if (Json value = scalar_to_json(*arrow_value(batch.column(column)->GetScalar(index))); !value.is_null())
      row.fields[batch.column_name(column)] = std::move(value);
  }
  if (image_column < 0) return visit(row);

  const auto images = std::static_pointer_cast<arrow::StructArray>(batch.column(image_column));
  const auto part = [&](const char* name) {
    const auto values = images->GetFieldByName(name);
    return values && images->IsValid(index) ? arrow_value(values->GetScalar(index))
                                            : arrow::MakeNullScalar(arrow::null());
  };
  const auto bytes = part("bytes");
  row.image = EmbeddedImage{bytes_in_scalar(*bytes), std::string(bytes_in_scalar(*part("path")))};
  visit(row);
}

std::unique_ptr<parquet::arrow::FileReader> open_parquet(const fs::path& path) {
  parquet::ReaderProperties file_properties;
  file_properties.enable_buffered_stream();
  file_properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
  arrow_properties.set_batch_size(parquet_rows_at_once);
  arrow_properties.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  check_arrow(builder.Open(arrow_value(arrow::io::ReadableFile::Open(path)), file_properties));
  return arrow_value(builder.properties(arrow_properties)->Build());
}

}  // namespace

void require_parquet_support() {}

void read_parquet(const fs::path& path, const std::function<void(const ParquetRow&)>& visit) {
  // Opening the file first gives the system's own reason if it cannot be read.
  open_input(path);
  within(path.string(), [&] {
    try {
      const auto file = open_parquet(path);
      if (std::cmp_greater(file->parquet_reader()->metadata()->num_rows(), max_rows))
        refuse("past the limit of 10 million rows");
      std::shared_ptr<arrow::Schema> schema;
      check_arrow(file->GetSchema(&schema));
      refuse_nested_boxes(*schema);
      size_t number = 0;
      for (int group = 0; group < file->num_row_groups(); ++group) {
        const auto batches = arrow_value(file->GetRecordBatchReader({group}));
        while (const auto batch = arrow_value(batches->Next())) {
          for (int64_t index = 0; index < batch->num_rows(); ++index) visit_parquet_row(*batch, index, ++number, visit);
        }
      }
    } catch (const parquet::ParquetException& error) {
      refuse("cannot be read as a parquet file: {}", error.what());
    }
  });
}

#endif

}  // namespace pathvg::datasets
