#pragma once

#include <memory>

#include "base/core/json.h"
#include "base/geometry/region.h"

namespace pathvg::objects {

/// Whether this build has Apache Arrow, without which there is no GeoParquetWriter.
bool can_write_parquet();

enum class CellType : uint8_t { text, whole_number, number };

/// Writes a table with a shape in each row, as GeoParquet 1.0. It holds one group of rows at a time.
class GeoParquetWriter {
 public:
  GeoParquetWriter(const fs::path& path, const std::vector<std::pair<std::string, CellType>>& columns);
  GeoParquetWriter(const GeoParquetWriter&) = delete;
  GeoParquetWriter& operator=(const GeoParquetWriter&) = delete;
  ~GeoParquetWriter();

  /// A null is an unknown value.
  void add(const std::vector<Json>& cells, const Shape& shape);
  void commit();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace pathvg::objects
