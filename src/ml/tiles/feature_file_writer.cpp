#include <highfive/highfive.hpp>
#include <unistd.h>

#include <cstring>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "ml/tiles/feature_file.h"
#include "ml/tiles/hdf5_file.h"

namespace pathvg::tiles {
namespace {

constexpr size_t rows_in_chunk = 32;

template <class Value>
HighFive::DataSet create_growing_table(HighFive::File& file, const char* name, size_t columns) {
  HighFive::DataSetCreateProps chunked;
  chunked.add(HighFive::Chunking({rows_in_chunk, columns}));
  // Rows are only ever added at the end, so a cache of two chunks is enough.
  HighFive::DataSetAccessProps small_cache;
  small_cache.add(HighFive::Caching(/*numSlots=*/7, 2 * rows_in_chunk * columns * sizeof(Value)));
  const HighFive::DataSpace space({0, columns}, {HighFive::DataSpace::UNLIMITED, columns});
  return file.createDataSet<Value>(name, space, chunked, small_cache);
}

template <class Value>
void append_rows(HighFive::DataSet& table, const Value* values, size_t rows) {
  const std::vector<size_t> size = table.getDimensions();
  table.resize({size[0] + rows, size[1]});
  table.select({size[0], 0}, {rows, size[1]}).write_raw(values);
}

void describe_tiles(HighFive::DataSet& coords, const FeatureFileHeader& header) {
  // TRIDENT finds a tile's side on the slide from the ratio of the two magnifications, so that ratio must be exact. It
  // refuses a file without them, so a slide of unknown scale gets 1 for both.
  const double own = header.mpp > 0 ? slide::mpp_at(1) / header.mpp : 1;
  const double target = header.magnification > 0 ? header.magnification : own;
  coords.createAttribute("target_magnification", target);
  coords.createAttribute("level0_magnification", target * header.side / header.tile_size);
  for (const auto& [name, pixels] : {std::pair{"patch_size", header.tile_size},
                                     {"patch_size_level0", header.side},
                                     {"overlap", header.overlap},
                                     {"level0_width", header.slide_size.width},
                                     {"level0_height", header.slide_size.height}})
    coords.createAttribute(name, int64_t{pixels});
  if (header.mpp > 0) coords.createAttribute("mpp", header.mpp);
}

/// A file that cannot be written is no fault of the slide's, so it ends the whole command.
template <class Write>
void writing(const fs::path& path, const Write& write) try {
  const auto quiet = use_hdf5_quietly();
  write();
} catch (const HighFive::Exception& error) {
  fail("{}: cannot be written; is the disk full? {}", path.filename().string(), error.what());
}

}  // namespace

struct FeatureFileWriter::Open {
  Open(const fs::path& path, size_t width)
      : file(open_hdf5(path, HighFive::File::Truncate)),
        features(create_growing_table<float>(file, "features", width)),
        coords(create_growing_table<int64_t>(file, "coords", 2)) {}

  HighFive::File file;
  HighFive::DataSet features;
  HighFive::DataSet coords;
};

FeatureFileWriter::FeatureFileWriter(fs::path path, const FeatureFileHeader& header, int64_t width)
    : path_(std::move(path)) {
  writing(path_, [&] {
    open_ = std::make_unique<Open>(path_, width);
    describe_tiles(open_->coords, header);
    for (HighFive::DataSet* table : {&open_->features, &open_->coords}) {
      table->createAttribute("name", storable_name(header.name));
      table->createAttribute("savetodir", storable_name(header.folder));
    }
    open_->features.createAttribute("encoder", storable_name(header.encoder));
    open_->features.createAttribute("encoder_source", storable_name(header.encoder_source));
    open_->features.createAttribute("pooling", header.pooling);
    open_->features.createAttribute("precision", header.precision);
    open_->features.createAttribute("imsize", int64_t{header.imsize});
    open_->file.createAttribute("slide_file", storable_name(header.slide_file));
    open_->file.createAttribute("pathvg_version", feature_file_version);
  });
}

FeatureFileWriter::~FeatureFileWriter() {
  const auto quiet = use_hdf5_quietly();
  open_.reset();
}

void FeatureFileWriter::append(std::span<const slide::Tile> tiles, const Tensor& features) {
  std::vector<int64_t> corners;
  for (const slide::Tile& tile : tiles) corners.insert(corners.end(), {tile.window.x, tile.window.y});
  const Tensor values = features.to(at::kCPU, at::kFloat).contiguous();
  writing(path_, [&] {
    append_rows(open_->features, values.const_data_ptr<float>(), tiles.size());
    append_rows(open_->coords, corners.data(), tiles.size());
  });
}

void FeatureFileWriter::finish(const FeatureKeys& keys) {
  writing(path_, [&] {
    open_->file.createAttribute("pathvg_recipe", keys.recipe);
    open_->file.createAttribute("pathvg_slide", keys.slide);
    open_->file.createAttribute("pathvg_weights", keys.weights);
    open_->file.createAttribute("pathvg_contents", keys.contents);
    open_->file.createAttribute("pathvg_fingerprint", keys.fingerprint);
    // Closing reports no error, so the flush comes first.
    open_->file.flush();
    open_.reset();
  });
  if (::fsync(::fileno(open_input(path_).get())) != 0)
    fail("{}: cannot be written: {}", path_.string(), std::strerror(errno));
}

}  // namespace pathvg::tiles
