#include "pathvg/infer/predictor.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <limits>

#include "base/core/fail.h"
#include "base/geometry/patch.h"
#include "base/output/drawing.h"
#include "ml/nn/checkpoint_file.h"
#include "observers.h"

namespace pathvg::python {
namespace {

/// [H, W, C], with any strides.
using Pixels = nb::ndarray<const uint8_t, nb::ndim<3>, nb::device::cpu>;
using PixelsOrFile = std::variant<Pixels, fs::path>;
/// A text with its knowledge.
using Texts = std::pair<std::string, std::vector<std::string>>;

/// While it lives, other Python threads run, and the log goes to Python's.
struct OutsidePython {
  LoggingObserver log;
  ObserverScope observing{log};
  nb::gil_scoped_release released;
};

ImageView view_of(const Pixels& array) {
  const auto length = [&](size_t axis) {
    return static_cast<int>(std::min<size_t>(array.shape(axis), std::numeric_limits<int>::max()));
  };
  return {.pixels = array.data(),
          .size = {length(1), length(0)},
          .channels = length(2),
          .channel_stride = array.stride(2),
          .pixel_stride = array.stride(1),
          .row_stride = array.stride(0)};
}

/// The array gets a copy of the values.
template <class Number>
nb::object numpy_array(const Number* values, std::initializer_list<size_t> shape) {
  // An empty vector has no address, and nanobind takes an array without one for None.
  static constexpr Number none = 0;
  return nb::ndarray<nb::numpy, const Number>(values != nullptr ? values : &none, shape).cast(nb::rv_policy::copy);
}

nb::tuple prediction_to_python(const Prediction& prediction) {
  std::vector<double> corners;
  std::vector<double> scores;
  for (const auto& [box, score] : prediction.boxes) {
    corners.insert(corners.end(), {box.x1, box.y1, box.x2, box.y2});
    scores.push_back(score);
  }
  nb::list outlines;
  for (const Polygon& polygon : prediction.outlines) {
    nb::list rings;
    for (const auto& ring : polygon) rings.append(numpy_array(ring[0].data(), {ring.size(), 2}));
    outlines.append(rings);
  }
  const auto& [grid, extent, shares] = prediction.heat;
  return nb::make_tuple(numpy_array(corners.data(), {scores.size(), 4}), numpy_array(scores.data(), {scores.size()}),
                        numpy_array(shares.data(), {static_cast<size_t>(grid.height), static_cast<size_t>(grid.width)}),
                        nb::make_tuple(extent.x1, extent.y1, extent.x2, extent.y2), outlines);
}

/// Without a `count`, it finds all the boxes that reach their thresholds.
nb::list answer(const Predictor& predictor, const PixelsOrFile& image, const std::vector<Texts>& texts,
                std::optional<int> count) {
  std::vector<Query> queries;
  for (const auto& [text, knowledge] : texts) queries.push_back({text, knowledge});
  const auto ask = [&](const auto& source) {
    const OutsidePython outside;
    return count ? predictor.predict(source, queries, *count) : predictor.find_all(source, queries);
  };
  const Pixels* array = std::get_if<Pixels>(&image);
  nb::list answers;
  for (const Prediction& prediction : array != nullptr ? ask(view_of(*array)) : ask(std::get<fs::path>(image)))
    answers.append(prediction_to_python(prediction));
  return answers;
}

image::Image pixels_of(const PixelsOrFile& source) {
  const Pixels* array = std::get_if<Pixels>(&source);
  return array != nullptr ? image::image_of(view_of(*array)) : image::read_image(std::get<fs::path>(source));
}

nb::object picture_to_python(const image::Image& picture) {
  return numpy_array(picture.ptr(), {static_cast<size_t>(picture.rows), static_cast<size_t>(picture.cols), 3});
}

using Corners = std::array<double, 4>;

nb::object draw_boxes(const PixelsOrFile& source, const std::vector<std::pair<Corners, double>>& scored) {
  std::vector<ScoredBox> boxes;
  for (const auto& [box, score] : scored) boxes.push_back({{box[0], box[1], box[2], box[3]}, score});
  return picture_to_python(with_boxes(pixels_of(source), boxes));
}

nb::object draw_outlines(const PixelsOrFile& source, const std::vector<Polygon>& outlines) {
  std::vector<Shape> shapes;
  std::ranges::transform(outlines, std::back_inserter(shapes), shape_of);
  return picture_to_python(with_shapes(pixels_of(source), shapes));
}

nb::object draw_labels(const PixelsOrFile& source, const std::vector<Polygon>& outlines) {
  cv::Mat1i labels = cv::Mat1i::zeros(pixels_of(source).size());
  for (int number = 0; const Polygon& outline : outlines)
    paint(labels, pathvg::pixels_of(shape_of(outline), {{0, 0}, labels.size()}), ++number);
  return numpy_array(labels[0], {static_cast<size_t>(labels.rows), static_cast<size_t>(labels.cols)});
}

nb::object draw_heat(const PixelsOrFile& source, const nb::ndarray<const float, nb::ndim<2>, nb::c_contig>& heat,
                     const Corners& extent) {
  const HeatMap map{.cells = {static_cast<int>(heat.shape(1)), static_cast<int>(heat.shape(0))},
                    .extent = {extent[0], extent[1], extent[2], extent[3]},
                    .shares = {heat.data(), heat.data() + heat.size()}};
  return picture_to_python(with_heat(pixels_of(source), map));
}

nb::bytes encode_picture(const Pixels& picture, int long_side, const std::string& extension) {
  const std::string bytes = image::encode_image_file(shrunk(pixels_of(picture), long_side), extension);
  return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

void bind_predictor(nb::module_& module) {
  nb::class_<Predictor>(module, "Predictor")
      .def("__init__",
           [](Predictor* self, const fs::path& checkpoint, const std::string& device, const std::string& precision,
              const fs::path& vocab, int imsize, int threads, int max_query_len, int knowledge_segments, double mpp) {
             const OutsidePython outside;
             new (self) Predictor(checkpoint, {.device = device,
                                               .precision = precision,
                                               .vocab = vocab,
                                               .imsize = imsize,
                                               .threads = threads,
                                               .max_query_len = max_query_len,
                                               .knowledge_segments = knowledge_segments,
                                               .mpp = mpp});
           })
      .def("answer", answer, nb::arg("image"), nb::arg("texts"), nb::arg("count").none())
      .def("threshold", &Predictor::threshold)
      .def("doubt_about", &Predictor::doubt_about);
  module.def("checkpoint_path", [](const fs::path& path) { return fs::absolute(nn::checkpoint_file(path)); });
  module.def("draw_boxes", draw_boxes);
  module.def("draw_outlines", draw_outlines);
  module.def("draw_labels", draw_labels);
  module.def("draw_heat", draw_heat);
  module.def("encode_picture", encode_picture);
}

}  // namespace pathvg::python
