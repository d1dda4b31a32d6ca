#include "grounding/outlining/crops.h"

#include <opencv2/imgproc.hpp>

#include <numbers>

#include "base/geometry/geometry.h"
#include "data/metrics/object_scores.h"
#include "grounding/outlining/planning.h"
#include "grounding/outlining/restaining.h"

namespace pathvg::outlining {
namespace {

constexpr size_t most_kept_bytes = size_t{2} << 30;

/// Any turn, a mirror, a zoom of up to 1.3 and a slight stretch, about `centre`.
Affine random_view(cv::Point2d centre, double downsample, int side, Random& random) {
  const double angle = random.uniform(0, 2 * std::numbers::pi);
  const double zoom = std::pow(1.3, random.uniform(-1, 1)) / downsample;
  const double stretch = std::pow(1.15, random.uniform(-1, 1));
  const cv::Matx22d turn(std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle));
  const cv::Matx22d linear = cv::Matx22d(zoom * stretch * (random.chance(0.5) ? -1 : 1), 0, 0, zoom / stretch) * turn;
  const cv::Vec2d offset = cv::Vec2d::all(side / 2.0) - linear * cv::Vec2d(centre);
  return {{linear(0, 0), linear(0, 1), offset[0], linear(1, 0), linear(1, 1), offset[1]}};
}

/// `pixels` show an image of `size`, perhaps reduced.
image::Image view_of(const image::Image& pixels, Size size, const Affine& to_crop, int side) {
  const double across = 1.0 * size.width / pixels.cols;
  const double down = 1.0 * size.height / pixels.rows;
  // OpenCV counts from the first pixel's centre, and labels from its corner.
  cv::Matx23d matrix = to_crop.matrix * cv::Matx33d(across, 0, across / 2, 0, down, down / 2, 0, 0, 1);
  matrix -= cv::Matx23d(0, 0, 0.5, 0, 0, 0.5);
  image::Image view;
  cv::warpAffine(pixels, view, matrix, {side, side}, cv::INTER_LINEAR, cv::BORDER_CONSTANT, cv::Scalar::all(255));
  return view;
}

/// Nobody labels glass, and a model must still know it.
cv::Mat1b white_areas(const image::Image& pixels) {
  cv::Mat1b white;
  cv::inRange(pixels, cv::Scalar::all(220), cv::Scalar::all(255), white);
  cv::morphologyEx(white, white, cv::MORPH_OPEN, cv::Mat1b::ones(7, 7));
  return white;
}

/// Some of the crop's objects, each with a strength of its own.
cv::Mat1f positive_objects(const CropLabels& labels, Random& random) {
  cv::Mat1i cores;
  const int count = cv::connectedComponents((labels.depth > 100) & (labels.depth != unlabelled), cores);
  const double share = random.uniform(0, 0.8);
  std::vector<float> strengths{0};
  while (std::ssize(strengths) < count)
    strengths.push_back(random.chance(share) ? static_cast<float>(random.uniform(0.5, 1)) : 0);
  cv::Mat1f positive(cores.size());
  std::ranges::transform(cores, positive.begin(), [&](int core) { return strengths[core]; });
  // Each core's strength grows out to its object's edge.
  for (int step = 0; step < 6; ++step) {
    cv::dilate(positive, positive, {});
    positive.setTo(0, labels.foreground != 1);
  }
  cv::GaussianBlur(positive, positive, {}, 0.8);
  return positive;
}

/// For each image, whether it has only points, of classes that are outlined often enough elsewhere. Such an image
/// teaches only names: a model that also learns from it where objects are draws just their cores on tissue like it.
std::vector<bool> teach_only_names(const std::vector<datasets::LabelledImage>& images) {
  constexpr int enough_outlines = 300;
  std::map<std::string, int> outlines;
  for (const datasets::LabelledImage& image : images) {
    for (const Region& region : image.regions)
      outlines[text::text_key(region.text)] += region.kind == Kind::object && !region.rings.empty() ? 1 : 0;
  }
  const auto is_known_point = [&](const Region& region) {
    return region.kind == Kind::point && outlines[text::text_key(region.text)] >= enough_outlines;
  };
  std::vector<bool> flags(images.size());
  std::transform(images.begin(), images.end(), flags.begin(), [&](const datasets::LabelledImage& image) {
    return !image.regions.empty() && std::ranges::all_of(image.regions, is_known_point);
  });
  return flags;
}

}  // namespace

void CropSet::Places::add(size_t image, const Box& box, double weight) {
  boxes.emplace_back(image, box);
  totals.push_back((totals.empty() ? 0 : totals.back()) + weight);
}

CropSet::CropSet(const std::vector<datasets::LabelledImage>& images, ObjectSpec spec, CropOptions options)
    : images_(&images),
      spec_(std::move(spec)),
      options_(options),
      of_class_(spec_.classes.size()),
      teaches_only_names_(teach_only_names(images)) {
  std::map<std::string, uint8_t> numbers;
  for (const objects::ObjectClass& one : spec_.classes) numbers.emplace(text::text_key(one.text), numbers.size());
  for (size_t image = 0; image < images.size(); ++image) {
    const double downsample = downsample_of(image);
    const Box whole{0, 0, 1.0 * images[image].size.width, 1.0 * images[image].size.height};
    const double inset = std::min({0.3 * options.side * downsample, whole.x2 / 2, whole.y2 / 2});
    // Beside outlines, points teach less, and so get fewer crops.
    const bool has_points = std::ranges::count(images[image].regions, Kind::point, &Shape::kind) > 0;
    const double worth = has_points && !spec_.gives_points() ? 0.1 : 1;
    anywhere_.add(image, {inset, inset, whole.x2 - inset, whole.y2 - inset},
                  worth * whole.area() / (downsample * downsample));
    class_numbers_.emplace_back();
    for (const Region& region : images[image].regions) {
      Places& places = of_class_[class_numbers_.back().emplace_back(numbers.at(text::text_key(region.text)))];
      const auto [x, y] = centre_of(region.box);
      const Box around = intersection({x - inset, y - inset, x + inset, y + inset}, whole);
      region.kind == Kind::tissue ? places.add(image, region.box, region.area()) : places.add(image, around, worth);
    }
  }
}

double CropSet::downsample_of(size_t image) const {
  const double mpp = images()[image].mpp;
  return spec_.mpp / (mpp > 0 ? mpp : metrics::assumed_mpp);
}

/// Half of the crops lie on a label, with each class as often as any other, so that rare ones are learnt too.
std::pair<size_t, cv::Point2d> CropSet::choose_place(Random& random) const {
  const Places& places = random.chance(0.5) ? anywhere_ : random.pick(of_class_);
  const auto chosen = std::ranges::lower_bound(places.totals, random.uniform(0, places.totals.back()));
  const auto& [image, box] = places.boxes[chosen - places.totals.begin()];
  const double x = random.uniform(box.x1, box.x2);
  return {image, {x, random.uniform(box.y1, box.y2)}};
}

image::Image CropSet::pixels_of_image(size_t image) const {
  if (const std::scoped_lock lock(mutex_); kept_.contains(image)) return kept_[image];
  image::Image pixels = image::read_image(images()[image].file);
  if (const double reduction = downsample_of(image) / 1.5; reduction > 1)
    pixels = image::resize_image(pixels, {cvCeil(pixels.cols / reduction), cvCeil(pixels.rows / reduction)});
  const std::scoped_lock lock(mutex_);
  if (kept_bytes_ < most_kept_bytes && kept_.emplace(image, pixels).second) kept_bytes_ += 3 * pixels.total();
  return pixels;
}

CropLabels CropSet::labels_of(size_t image, const Affine& to_crop, const image::Image& pixels) const {
  const datasets::LabelledImage& source = images()[image];
  const int side = options_.side;
  const auto fill = [&](cv::Mat1b& map, const Shape& shape, uint8_t value) {
    paint(map, pixels_of(warp(shape.rings.empty() ? Shape::rectangle(shape.box) : shape, to_crop), {0, 0, side, side}),
          value);
  };
  CropLabels labels(side);
  if (shows_background(source, spec_))
    fill(labels.foreground, {{0, 0, 1.0 * source.size.width, 1.0 * source.size.height}}, 0);
  for (const Box& box : source.unknown) fill(labels.foreground, {box}, unlabelled);
  for (const Box& box : source.rejected) fill(labels.foreground, {box}, 0);
  if (spec_.tissue_classes() > 0) labels.tissue.setTo(0, white_areas(pixels));
  const double reach = 2 * spec_.typical_side;
  std::vector<std::pair<Shape, uint8_t>> objects;
  for (size_t number = 0; number < source.regions.size(); ++number) {
    const Region& region = source.regions[number];
    const uint8_t name = class_numbers_[image][number];
    if (intersection(warp(region.box, to_crop), {-reach, -reach, side + reach, side + reach}).area() == 0) continue;
    if (region.kind == Kind::tissue) {
      fill(labels.tissue, region, 1 + name - spec_.object_classes());
    } else {
      objects.emplace_back(warp(Shape(region), to_crop), name);
    }
  }
  labels.draw_objects(objects, spec_);
  if (teaches_only_names_[image]) {
    labels.foreground.setTo(unlabelled);
    labels.depth.setTo(unlabelled);
  }
  return labels;
}

Crop CropSet::crop(size_t number, int64_t epoch) const {
  Random random(options_.seed, Stream::augmentation, epoch, number);
  const auto [image, centre] = choose_place(random);
  const Affine to_crop = random_view(centre, downsample_of(image), options_.side, random);
  image::Image pixels = view_of(pixels_of_image(image), images()[image].size, to_crop, options_.side);
  CropLabels labels = labels_of(image, to_crop, pixels);
  if (random.chance(options_.restain)) {
    const cv::Mat1f some = positive_objects(labels, random);
    (random.chance(0.25) ? restain_with_dab : restain_as_another_lab)(pixels, some, random);
  }
  if (options_.stain > 0) vary_stains(pixels, options_.stain, random);
  return {pixels, std::move(labels), image};
}

}  // namespace pathvg::outlining
