#include <ATen/ops/empty.h>
#include <ATen/ops/isfinite.h>
#include <highfive/highfive.hpp>
#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/strings.h"
#include "ml/tiles/feature_file.h"
#include "ml/tiles/hdf5_file.h"
#include "ml/tiles/lzf_filter.h"

namespace pathvg::tiles {
namespace {

constexpr double most_feature_values = 2e9;

bool is_numeric(const HighFive::DataType& type) {
  return type.getClass() == HighFive::DataTypeClass::Integer || type.getClass() == HighFive::DataTypeClass::Float;
}

/// The attribute's first number; 0 if there is none. TRIDENT writes the text "None" for a value that it lacks.
template <class Object>
double number_attribute(const Object& object, const char* name) {
  if (!object.hasAttribute(name)) return 0;
  const HighFive::Attribute attribute = object.getAttribute(name);
  std::array<double, 2> values{};
  if (!is_numeric(attribute.getDataType()) || attribute.getSpace().getElementCount() > values.size()) return 0;
  attribute.read_raw(values.data());
  return std::isfinite(values[0]) && values[0] > 0 ? values[0] : 0;
}

template <class Object>
std::string text_attribute(const Object& object, const char* name) {
  if (!object.hasAttribute(name)) return "";
  const HighFive::Attribute attribute = object.getAttribute(name);
  return attribute.getDataType().getClass() == HighFive::DataTypeClass::String ? attribute.read<std::string>() : "";
}

/// Opens a table of numbers. HDF5 lets a file name other files as a table's contents, and those are refused.
HighFive::DataSet open_table(const HighFive::File& file, const std::string& name) {
  if (!file.exist(name)) refuse("has no data set called {}", name);
  if (file.getLinkType(name) != HighFive::LinkType::Hard) refuse("its {} is a link, and not data of its own", name);
  HighFive::DataSet table = file.getDataSet(name);
  const HighFive::DataSetCreateProps storage = table.getCreatePropertyList();
  if (H5Pget_external_count(storage.getId()) != 0 || H5Pget_layout(storage.getId()) == H5D_VIRTUAL)
    refuse("its {} is kept in other files", name);
  if (!is_numeric(table.getDataType())) refuse("its {} does not hold numbers", name);
  return table;
}

/// Some tools keep the axis of a batch of one slide.
std::vector<size_t> table_size(const HighFive::DataSet& table) {
  std::vector<size_t> size = table.getDimensions();
  if (size.size() == 3 && size[0] == 1) size.erase(size.begin());
  return size;
}

/// HDF5 reads zeros for what was declared and never written, so a tiny file could stand for gigabytes of them.
void refuse_unwritten_rows(const HighFive::DataSet& table) {
  if (table.getElementCount() == 0) return;
  const HighFive::DataSetCreateProps storage = table.getCreatePropertyList();
  hsize_t needed = 1;
  hsize_t stored = table.getStorageSize();
  if (H5Pget_layout(storage.getId()) == H5D_CHUNKED) {
    const std::vector<size_t> size = table.getDimensions();
    std::vector<hsize_t> chunk(size.size(), 1);
    H5Pget_chunk(storage.getId(), static_cast<int>(chunk.size()), chunk.data());
    for (size_t axis = 0; axis < size.size(); ++axis) needed *= (size[axis] + chunk[axis] - 1) / chunk[axis];
    H5Dget_num_chunks(table.getId(), table.getSpace().getId(), &stored);
  }
  if (stored < needed) refuse("some of its rows were never written; extract its features again");
}

struct FeatureTables {
  HighFive::DataSet features;
  HighFive::DataSet coords;
  int64_t tiles = 0;
  int64_t width = 0;
};

FeatureTables open_tables(const HighFive::File& file) {
  if (!file.exist("features") && !file.exist("feats"))
    refuse(file.exist("coords") ? fmt::runtime("holds only the tiles' places; name the file with their features")
                                : fmt::runtime("has neither features nor feats, as TRIDENT, CLAM and STAMP write"));
  FeatureTables tables{open_table(file, file.exist("features") ? "features" : "feats"), {}};
  const std::vector<size_t> size = table_size(tables.features);
  if (size.size() == 1 && size[0] > 0) refuse("holds one vector for the whole slide, and not one for each tile");
  tables.coords = open_table(file, "coords");
  // For a slide without tiles, NumPy makes empty arrays with a single axis.
  if (size == std::vector<size_t>{0} && tables.coords.getElementCount() == 0) return tables;
  const std::vector<size_t> places = table_size(tables.coords);
  if (size.size() != 2 || (places != std::vector<size_t>{size[0], 2} && size[0] + tables.coords.getElementCount() > 0))
    refuse("its features are {} and its coords {}; they must be [N, D] and [N, 2]", size, places);
  if (std::max(1.0, static_cast<double>(size[0])) * std::max(2.0, static_cast<double>(size[1])) > most_feature_values)
    refuse("its features, {}, are past the limit of 2,000,000,000 values", size);
  refuse_unwritten_rows(tables.features);
  refuse_unwritten_rows(tables.coords);
  tables.tiles = static_cast<int64_t>(size[0]);
  tables.width = static_cast<int64_t>(size[1]);
  return tables;
}

/// CLAM keeps a tile's size only in patches/SLIDE.h5, which is looked for beside the features' folder and its parent.
double clam_tile_side(const fs::path& path) {
  const fs::path above = fs::absolute(path).parent_path().parent_path();
  for (const fs::path& folder : {above, above.parent_path()}) {
    const fs::path patches = folder / "patches" / path.filename();
    if (!fs::is_regular_file(patches)) continue;
    const HighFive::DataSet coords = open_table(open_hdf5(patches, HighFive::File::ReadOnly), "coords");
    return number_attribute(coords, "patch_size") * number_attribute(coords, "downsample");
  }
  return 0;
}

FeatureFileInfo describe_stamp(const HighFive::File& file) {
  if (const std::string unit = text_attribute(file, "unit"); unit != "um")
    refuse("its coords have the unit \"{}\", and STAMP's are in um; extract it again with STAMP 2", unit);
  return {.tool = "STAMP",
          .encoder = text_attribute(file, "extractor"),
          .in_microns = true,
          .side = std::max(number_attribute(file, "tile_size_um"), number_attribute(file, "tile_size"))};
}

FeatureFileInfo describe_trident(const HighFive::File& file, const FeatureTables& tables) {
  FeatureFileInfo info{.tool = "TRIDENT",
                       .encoder = text_attribute(tables.features, "encoder"),
                       .side = number_attribute(tables.coords, "patch_size_level0")};
  const auto pixels = [&](const char* name) {
    return static_cast<int>(std::min(number_attribute(tables.coords, name), 1e9));
  };
  info.slide_size = {pixels("level0_width"), pixels("level0_height")};
  const double own = number_attribute(tables.coords, "level0_magnification");
  const double target = number_attribute(tables.coords, "target_magnification");
  if (info.side == 0 && target > 0) info.side = number_attribute(tables.coords, "patch_size") * own / target;
  if (!file.hasAttribute("pathvg_version")) {
    info.mpp = own > 0 ? slide::mpp_at(own) : 0;
    return info;
  }
  check_format_version("feature file", std::lround(number_attribute(file, "pathvg_version")), feature_file_version);
  info.tool = "pathvg";
  info.precision = text_attribute(tables.features, "precision");
  info.slide_file = text_attribute(file, "slide_file");
  info.mpp = number_attribute(tables.coords, "mpp");
  info.keys = {text_attribute(file, "pathvg_recipe"), text_attribute(file, "pathvg_slide"),
               text_attribute(file, "pathvg_weights"), text_attribute(file, "pathvg_contents"),
               text_attribute(file, "pathvg_fingerprint")};
  const double tile_size = std::clamp(number_attribute(tables.coords, "patch_size"), 1.0, 1e6);
  info.recipe = {.source = text_attribute(tables.features, "encoder_source"),
                 .pooling = text_attribute(tables.features, "pooling"),
                 .imsize = static_cast<int>(std::min(number_attribute(tables.features, "imsize"), 1e6)),
                 .tile_size = static_cast<int>(tile_size),
                 .magnification = info.mpp > 0 ? target : 0,
                 .overlap = number_attribute(tables.coords, "overlap") / tile_size};
  return info;
}

FeatureFileInfo describe_tables(const fs::path& path, const HighFive::File& file, const FeatureTables& tables) {
  FeatureFileInfo info;
  if (!file.exist("features")) {
    info = describe_stamp(file);
  } else if (tables.coords.getNumberAttributes() + tables.features.getNumberAttributes() > 0) {
    info = describe_trident(file, tables);
  } else {
    info = {.tool = "CLAM", .side = clam_tile_side(path)};
  }
  info.tiles = tables.tiles;
  info.width = tables.width;
  return info;
}

void refuse_unless_finite(const Tensor& values) {
  if (!values.sum().isfinite().item<bool>())
    refuse("holds NaN or infinity; extract its features again, in a higher precision");
}

template <class Read>
auto reading(const fs::path& path, const Read& read) {
  // Opening the file first gives the system's own reason if it cannot be read.
  open_input(path);
  return within(path.string(), [&] {
    const auto quiet = use_hdf5_quietly();
    register_lzf_filter();
    try {
      const HighFive::File file = open_hdf5(path, HighFive::File::ReadOnly);
      return read(file, open_tables(file));
    } catch (const HighFive::Exception& error) {
      refuse("is damaged, or is not an HDF5 file: {}", error.what());
    }
  });
}

}  // namespace

bool is_feature_file(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().string());
  return extension == ".h5" || extension == ".hdf5";
}

FeatureFileInfo describe_feature_file(const fs::path& path) {
  return reading(path, [&](const HighFive::File& file, const FeatureTables& tables) {
    return describe_tables(path, file, tables);
  });
}

SlideFeatures read_feature_file(const fs::path& path) {
  return reading(path, [&](const HighFive::File& file, const FeatureTables& tables) {
    SlideFeatures slide{describe_tables(path, file, tables), at::empty({tables.tiles, tables.width}, at::kFloat),
                        at::empty({tables.tiles, 2}, at::kDouble)};
    if (slide.features.numel() == 0) return slide;
    // HDF5 converts from whichever type of number the file has.
    tables.features.read_raw(slide.features.data_ptr<float>());
    tables.coords.read_raw(slide.corners.data_ptr<double>());
    refuse_unless_finite(slide.features);
    refuse_unless_finite(slide.corners);
    return slide;
  });
}

Tensor read_feature_rows(const fs::path& path, std::span<const int64_t> rows) {
  return reading(path, [&](const HighFive::File& /*file*/, const FeatureTables& tables) {
    if (!rows.empty() && rows.back() >= tables.tiles) refuse("has changed while it was being read");
    Tensor features = at::empty({std::ssize(rows), tables.width}, at::kFloat);
    // Each run of neighbouring rows is one read.
    for (size_t first = 0, end = 0; first < rows.size(); first = end) {
      for (end = first + 1; end < rows.size() && rows[end] == rows[end - 1] + 1;) ++end;
      std::vector<size_t> start{static_cast<size_t>(rows[first]), 0};
      std::vector<size_t> extent{end - first, static_cast<size_t>(tables.width)};
      if (tables.features.getDimensions().size() == 3) {
        start.insert(start.begin(), 0);
        extent.insert(extent.begin(), 1);
      }
      tables.features.select(start, extent).read_raw(features.data_ptr<float>() + first * tables.width);
    }
    refuse_unless_finite(features);
    return features;
  });
}

std::vector<fs::path> list_feature_files(const std::vector<std::string>& sources) {
  std::vector<fs::path> all;
  for (const fs::path source : sources) {
    if (!fs::is_directory(source)) {
      open_input(all.emplace_back(source));
      continue;
    }
    std::vector<fs::path> files = files_under(source, {".h5", ".hdf5"});
    const auto folder_of = [&](const fs::path& file) { return file.lexically_relative(source).parent_path(); };
    const bool has_own = std::ranges::any_of(files, [&](const fs::path& file) { return folder_of(file).empty(); });
    std::erase_if(files, [&](const fs::path& file) {
      // TRIDENT and CLAM keep other HDF5 files in these folders, beside that of the tiles' features.
      const std::string folder = folder_of(file).filename();
      return has_own ? !folder.empty() : folder == "patches" || folder.starts_with("slide_features");
    });
    if (files.empty()) refuse("{}: holds no .h5 file of features; pathvg embed makes them", source.string());
    all.insert(all.end(), files.begin(), files.end());
  }
  return all;
}

}  // namespace pathvg::tiles
