#include "grounding/outlining/finder.h"

#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>

#include "base/core/fail.h"
#include "base/core/observer.h"
#include "base/core/progress.h"
#include "data/metrics/object_scores.h"
#include "grounding/outlining/network.h"
#include "ml/device/autocast.h"
#include "ml/device/loader.h"
#include "ml/device/upload.h"

namespace pathvg::outlining {
namespace {

constexpr int window_side = 768;
constexpr size_t most_object_tiles = 1'000'000;

/// The model's pixels over a slide, and their division into tiles.
class TileGrid {
 public:
  TileGrid(const slide::Slide& slide, const ObjectSpec& spec, double mpp)
      : slide_(&slide), margin_(spec.mpp < 1 ? 32 : 64), unit_(spec.vit ? encoder_window : 64) {
    // A model without a scale knows only its training images' pixels.
    const double usual = spec.image_mpp > 0 ? spec.image_mpp : metrics::assumed_mpp;
    const double own = mpp > 0 && spec.image_mpp > 0 ? mpp : usual;
    if (own > 2.5 * std::max(spec.mpp, usual))
      refuse("{}: at {:.3g} microns a pixel it is too coarse for this model, which reads at {:.3g}; check --mpp",
             slide.path().string(), own, spec.mpp);
    // In sixteenths, every window begins at a whole pixel of the slide, and every corner of an outline is exact.
    sixteenths_ = std::max(1, cvRound(16 * spec.mpp / own));
    all_ = {0, 0, cvCeil(slide.bounds().width / downsample()), cvCeil(slide.bounds().height / downsample())};
  }

  [[nodiscard]] double downsample() const { return sixteenths_ / 16.0; }
  [[nodiscard]] int core_side() const { return window_side - 2 * margin_; }

  [[nodiscard]] slide::Window on_slide(const cv::Rect& part) const {
    const auto place = [&](cv::Point corner) {
      return slide_->bounds().tl() + cv::Point(cv::Point2d(corner) * downsample());
    };
    return {place(part.tl()), place(part.br())};
  }

  /// By their numbers in the whole grid, which do not depend on which are wanted.
  [[nodiscard]] std::map<size_t, cv::Rect> cores(const std::function<bool(const slide::Window&)>& wants) const {
    std::map<size_t, cv::Rect> wanted;
    size_t number = 0;
    for (int y = 0; y < all_.height; y += core_side()) {
      for (int x = 0; x < all_.width; x += core_side(), ++number) {
        if (const cv::Rect core = cv::Rect(x, y, core_side(), core_side()) & all_; !wants || wants(on_slide(core)))
          wanted[number] = core;
      }
      if (wanted.size() > most_object_tiles)
        refuse("{}: would pass the limit of 1,000,000 tiles; check --mpp, or give a --region", slide_->path().string());
    }
    return wanted;
  }

  /// What lies beyond the slide is white, as it was in training.
  [[nodiscard]] objects::TileMaps read(const cv::Rect& core) const {
    const auto padded = [&](int length) { return (length + 2 * margin_ + unit_ - 1) / unit_ * unit_; };
    const cv::Rect window(core.x - margin_, core.y - margin_, padded(core.width), padded(core.height));
    const cv::Rect inside = window & cv::Rect(0, 0, (all_.width + 15) / 16 * 16, (all_.height + 15) / 16 * 16);
    image::Image pixels = slide_->read(on_slide(inside), {inside.width, inside.height});
    if (inside != window) {
      const image::Image part = std::exchange(pixels, image::Image(window.size(), cv::Vec3b::all(255)));
      part.copyTo(pixels(inside - window.tl()));
    }
    return {window, core, all_, pixels};
  }

 private:
  const slide::Slide* slide_;
  int margin_;
  int unit_;  // Windows come in few sizes, since the weights are packed for each.
  int sixteenths_;
  cv::Rect all_;
};

/// map: [H, W] or [H, W, C], on any device.
cv::Mat to_mat(const Tensor& map, at::ScalarType type) {
  const int channels = map.dim() == 3 ? static_cast<int>(map.size(2)) : 1;
  cv::Mat mat(static_cast<int>(map.size(0)), static_cast<int>(map.size(1)),
              CV_MAKETYPE(type == at::kByte ? CV_8U : CV_32F, channels));
  at::from_blob(mat.data, map.sizes(), type).copy_(map);
  return mat;
}

struct TileOutcome {
  objects::FoundTile found = {};
  std::string failure = {};
};

}  // namespace

ObjectFinder::ObjectFinder(std::shared_ptr<ObjectNetwork> network, const device::Runtime& runtime,
                           std::optional<objects::Limits> limits)
    : network_(std::move(network)), runtime_(runtime), limits_(limits.value_or(network_->spec.limits)) {
  network_->eval();
}

const ObjectSpec& ObjectFinder::spec() const { return network_->spec; }

void ObjectFinder::run_network(objects::TileMaps& tile) const {
  const c10::DeviceGuard on_own_device(runtime_.device);
  const at::NoGradGuard no_gradients;
  Tensor pixels = at::from_blob(tile.pixels.data, {1, tile.window.height, tile.window.width, 3}, at::kByte);
  if (!runtime_.device.is_cpu()) pixels = at::empty(pixels.sizes(), pixels.options().pinned_memory(true)).copy_(pixels);
  device::upload(std::array{&pixels}, runtime_.device);
  const NetworkMaps maps = [&] {
    const device::Autocast cast(runtime_.device, runtime_.bfloat16);
    return network_->forward(pixels);
  }();
  if (!maps.features[0][0][0][0].isfinite().all().item<bool>())
    fail("the model's answer is not a number; its weights are damaged, or too large for this precision");
  if (maps.shape.defined()) {
    std::array<cv::Mat, 2> planes;
    cv::split(to_mat(maps.shape[0].to(at::kFloat).sigmoid_().mul_(255.99), at::kByte), planes.data());
    tile.foreground = planes[0];
    tile.depth = planes[1];
    tile.names = to_mat(maps.names[0], at::kFloat);
    for (const Tensor& map : maps.features) tile.features.push_back(to_mat(map[0], at::kFloat));
  }
  if (maps.tissue.defined()) {
    const Tensor shares = maps.tissue.to(at::kFloat).softmax(3).permute({0, 3, 1, 2});
    const auto [share, number] =
        at::upsample_bilinear2d(shares, {tile.window.height, tile.window.width}, /*align_corners=*/false)[0].max(0);
    tile.tissue = to_mat(number, at::kByte);
    tile.tissue_score = to_mat(share * 255.99, at::kByte);
  }
}

Found ObjectFinder::find(const slide::Slide& slide, const FindRequest& request) const {
  const TileGrid grid(slide, spec(), request.mpp);
  const objects::Assembly assembly{
      .limits = limits_,
      .object_classes = spec().object_classes(),
      .gives_points = spec().gives_points(),
      .to_slide = {{grid.downsample(), 0, 1.0 * slide.bounds().x, 0, grid.downsample(), 1.0 * slide.bounds().y}},
      .bounds = slide::box_of(slide.bounds()),
      .mpp = request.has_scale ? request.mpp : 0};
  const std::map<size_t, cv::Rect> cores = grid.cores(request.wants);
  std::map<size_t, objects::FoundTile> tiles =
      request.journal != nullptr ? request.journal->take_earlier() : decltype(tiles)();
  std::erase_if(tiles, [&](const auto& tile) { return !cores.contains(tile.first); });
  Found found{.tile_side = cvRound(grid.core_side() * grid.downsample()), .resumed = tiles.size()};
  std::vector<size_t> pending;
  for (const auto& [number, core] : cores) {
    if (!tiles.contains(number)) pending.push_back(number);
  }
  const auto work = [&](int64_t index) {
    objects::TileMaps tile;
    const std::string failure = failure_of_item(slide.path(), [&] { tile = grid.read(cores.at(pending[index])); });
    if (!failure.empty()) return TileOutcome{{}, failure};
    run_network(tile);
    return TileOutcome{objects::decode_tile(tile, assembly)};
  };
  const int workers = runtime_.device.is_cpu() ? runtime_.threads : runtime_.loader_workers;
  device::Loader<TileOutcome> loader(0, std::ssize(pending), work, std::max(1, workers));
  std::optional<Progress> progress;
  if (!request.progress_label.empty())
    progress.emplace(Progress::Task{request.progress_label, "tiles", std::ssize(cores), std::ssize(tiles)});
  for (const size_t number : pending) {
    if (progress) stop_if_asked();
    auto [tile, failure] = loader.next();
    if (!failure.empty()) {
      found.unreadable.emplace_back(grid.on_slide(cores.at(number)), failure);
      continue;
    }
    if (request.journal != nullptr) request.journal->add(number, tile);
    tiles[number] = std::move(tile);
    ++found.read;
    if (progress) progress->update(std::ssize(tiles));
  }
  objects::Findings findings{spec().classes, objects::gather_tiles(std::move(tiles), assembly)};
  if (const std::optional<objects::Namer>& namer = spec().namer) namer->rename(findings);
  found.objects = std::move(findings.objects);
  return found;
}

std::vector<objects::Object> ObjectFinder::find_in_image(const slide::Slide& image, double mpp) const {
  Found found = find(image, {.mpp = mpp, .has_scale = mpp > 0});
  if (!found.unreadable.empty()) refuse("{}", found.unreadable[0].second);
  return std::move(found.objects);
}

}  // namespace pathvg::outlining
