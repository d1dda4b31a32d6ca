#ifdef PATHVG_WITH_PARQUET
#include "shard_files.h"

#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <nlohmann/json.hpp>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include "base/core/json.h"

namespace pathvg {

std::string write_shard(const std::string& path, const std::vector<ShardRow>& rows, const char* box_column) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json images;
  Json boxes;
  Json expressions;
  for (const ShardRow& row : rows) {
    images.push_back({{"bytes", or_null(row.bytes)}, {"path", or_null(row.path)}});
    boxes.push_back({1, 2, 30.5, 40});
    expressions.push_back(Json::array({row.expression}));
  }
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  const auto add = [&](const char* name, const std::shared_ptr<arrow::DataType>& type, const Json& values) {
    fields.push_back(arrow::field(name, type));
    columns.push_back(arrow::json::ArrayFromJSONString(type, values.dump()).ValueOrDie());
  };
  add("image", arrow::struct_({{"bytes", arrow::binary()}, {"path", arrow::utf8()}}), images);
  if (!rows[0].expression.empty()) {
    add(box_column, arrow::list(arrow::float32()), boxes);
    add("expression", arrow::list(arrow::utf8()), expressions);
  }
  make_folder(fs::path(path).parent_path());
  PARQUET_THROW_NOT_OK(
      parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), columns), arrow::default_memory_pool(),
                                 arrow::io::FileOutputStream::Open(path).ValueOrDie(), /*chunk_size=*/2));
  return path;
}

}  // namespace pathvg
#endif
