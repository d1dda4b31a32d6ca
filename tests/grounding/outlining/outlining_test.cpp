#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "grounding/outlining/crops.h"
#include "grounding/outlining/finder.h"
#include "grounding/outlining/network.h"
#include "grounding/outlining/planning.h"
#include "support/files.h"

namespace pathvg::outlining {
namespace {

/// Draws dark discs in rows, and labels them with outlines or with points.
datasets::LabelledImage draw_discs(const std::string& file, Size size, Kind kind, const std::string& text) {
  datasets::LabelledImage image{.file = file, .name = file, .group = file, .size = size, .mpp = 0.5};
  cv::Mat3b pixels(size.height, size.width, cv::Vec3b(215, 180, 230));
  for (int row = 15; row < size.height; row += 30) {
    for (int column = 15; column < size.width; column += 30) {
      const auto [x, y] = cv::Point2d(column, row);
      cv::circle(pixels, {column, row}, 7, {120, 50, 80}, cv::FILLED);
      image.regions.push_back(
          {kind == Kind::point ? Shape::point({x, y}) : Shape::rectangle({x - 6, y - 6, x + 6, y + 6}), text});
    }
  }
  cv::imwrite(file, pixels);
  return image;
}

TEST(Crops, OfPointsTeachOnlyNamesIfTheirClassHasManyOutlines) {
  const Scratch scratch;
  const std::vector images{draw_discs(scratch / "outlined.png", {600, 600}, Kind::object, "Cell"),
                           draw_discs(scratch / "same.png", {600, 600}, Kind::point, "Cell"),
                           draw_discs(scratch / "other.png", {600, 600}, Kind::point, "Mitosis")};
  const CropSet crops(images, plan_model(images, 0, nullptr), {});
  std::vector<int> named(images.size());
  std::vector<int> placed(images.size());
  for (size_t number = 0; number < 200; ++number) {
    const Crop crop = crops.crop(number, 0);
    named[crop.image] += cv::countNonZero(crop.labels.names != unlabelled);
    placed[crop.image] += cv::countNonZero(crop.labels.foreground != unlabelled);
  }
  EXPECT_THAT(named, testing::Each(testing::Gt(0)));
  EXPECT_THAT(placed, ElementsAre(testing::Gt(0), 0, testing::Gt(0)));
}

TEST(ObjectFinder, ResumesWithTheRightTilesWhenFewerAreWanted) {
  const Scratch scratch;
  const slide::Slide slide(draw_discs(scratch / "wide.png", {1200, 60}, Kind::object, "Cell").file);
  const ObjectFinder finder(load_object_model(source_path("models/nuclei.safetensors"), at::kFloat), {});
  const auto find = [&](int from, const std::string& journal_name) {
    objects::TileJournal journal(scratch / journal_name, "key");
    return finder.find(slide, {0.5, true, [&](const slide::Window& tile) { return tile.x >= from; }, &journal});
  };
  const size_t all = find(0, "first.bin").objects.size();
  const Found resumed = find(1, "first.bin");
  EXPECT_EQ(resumed.read, 0);
  EXPECT_THAT(resumed.objects.size(), AllOf(testing::Gt(0), testing::Lt(all)));
  EXPECT_EQ(objects::to_bytes(resumed.objects), objects::to_bytes(find(1, "second.bin").objects));
}

}  // namespace
}  // namespace pathvg::outlining
