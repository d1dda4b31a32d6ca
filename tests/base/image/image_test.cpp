#include "base/image/image.h"

#include <opencv2/imgcodecs.hpp>

#include "support/files.h"

namespace pathvg {
namespace {

TEST(Images, GreyDeepAndTransparentComeOutAsRgb) {
  const Scratch scratch;
  const auto first_pixel = [&](const std::string& name, int type, const cv::Scalar& blue_first) {
    cv::imwrite(scratch / name, cv::Mat(8, 8, type, blue_first));
    return image::read_image(scratch / name)(0, 0);
  };
  for (const char* name : {"a.png", "a.tif"}) {
    EXPECT_EQ(first_pixel(name, CV_8UC3, {1, 2, 3}), cv::Vec3b(3, 2, 1)) << name;
    EXPECT_EQ(first_pixel(name, CV_8UC1, {77}), cv::Vec3b(77, 77, 77)) << name;
    EXPECT_EQ(first_pixel(name, CV_16UC3, {0, 25700, 65535}), cv::Vec3b(255, 100, 0)) << name;
    EXPECT_EQ(first_pixel(name, CV_8UC4, {0, 0, 0, 0}), cv::Vec3b(255, 255, 255)) << name;
  }
}

TEST(Images, TruncatedFilesAreRefusedBeforeDecoding) {
  const Scratch scratch;
  image::Image noise(40, 60);
  cv::randu(noise, 0, 255);
  for (const char* name : {"a.jpg", "a.png", "a.tif", "a.bmp"}) {
    image::write_image(scratch / name, noise);
    EXPECT_EQ(image::probe_image(scratch / name), (Size{60, 40})) << name;
    fs::resize_file(scratch / name, fs::file_size(scratch / name) / 2);
    EXPECT_THAT(refusal([&] { image::probe_image(scratch / name); }), HasSubstr("truncated")) << name;
  }
}

TEST(Images, APngChunkThatIsLongerThanItsFileIsRefused) {
  const Scratch scratch;
  std::string bytes = image::encode_image_file(image::Image(8, 8, cv::Vec3b()), ".png");
  bytes[bytes.find("IDAT") - 4] = '\x7F';
  EXPECT_THAT(refusal([&] { image::probe_image(scratch.write("a.png", bytes)); }), HasSubstr("truncated"));
}

TEST(Images, AJpegIsReducedOnlyAsFarAsItKeepsEnoughPixels) {
  const Scratch scratch;
  for (const char* name : {"a.jpg", "a.png"})
    image::write_image(scratch / name, image::Image(400, 801, cv::Vec3b(200, 100, 0)));
  const auto [image, reduction] = image::read_reduced_image(scratch / "a.jpg", 100);
  EXPECT_EQ(reduction, 4);
  EXPECT_EQ(image::size_of(image), (Size{201, 100}));
  EXPECT_NEAR(image(50, 50)[0], 200, 2);
  EXPECT_EQ(image::read_reduced_image(scratch / "a.jpg", 101).reduction, 2);
  EXPECT_EQ(image::read_reduced_image(scratch / "a.png", 100).reduction, 1);
}

TEST(Images, AJpegHasThePixelsThatOpenCvReadsFromItsFile) {
  const Scratch scratch;
  for (const int type : {CV_8UC1, CV_8UC3}) {
    cv::Mat noise(90, 130, type);
    cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 255);
    cv::imwrite(scratch / "a.jpg", noise);
    for (const auto& [least_side, mode] : {std::pair{90, cv::IMREAD_COLOR}, {45, cv::IMREAD_REDUCED_COLOR_2}}) {
      const cv::Mat blue_first = cv::imread(scratch / "a.jpg", mode);
      image::Image expected(blue_first.size());
      cv::mixChannels(blue_first, expected, {0, 2, 1, 1, 2, 0});
      EXPECT_EQ(cv::norm(image::read_reduced_image(scratch / "a.jpg", least_side).image, expected), 0);
    }
  }
}

TEST(Images, AJpegWithCorruptDataIsRefusedAndABmpIsRead) {
  const Scratch scratch;
  image::Image noise(128, 128);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 255);
  std::string bytes = image::encode_image_file(noise, ".jpg");
  std::fill_n(bytes.begin() + 1500, 3000, '\0');
  EXPECT_THAT(refusal([&] { image::read_image(scratch.write("a.jpg", bytes)); }), HasSubstr("Corrupt JPEG data"));
  image::write_image(scratch / "a.bmp", noise);
  EXPECT_EQ(cv::norm(image::read_image(scratch / "a.bmp"), noise), 0);
}

}  // namespace
}  // namespace pathvg
