// What a TIFF's tags may and may not decide.
#include "data/slide/scale.h"

#include <tiffio.h>

#include "support/files.h"

namespace pathvg::slide {
namespace {

class TiffTags : public testing::Test {
 protected:
  /// One tile in which every sample is `value`. `describe` sets further tags.
  template <class Sample>
  std::string write(Sample value, const std::function<void(TIFF*)>& describe) const {
    const std::string path = scratch / "a.tif";
    TIFF* tiff = TIFFOpen(path.c_str(), "w");
    for (const int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH})
      TIFFSetField(tiff, tag, 16);
    for (const auto& [tag, setting] : {std::pair<int, int>{TIFFTAG_SAMPLESPERPIXEL, 3},
                                       {TIFFTAG_BITSPERSAMPLE, 8 * sizeof(Sample)},
                                       {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                                       {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}})
      TIFFSetField(tiff, tag, setting);
    describe(tiff);
    std::vector<Sample> samples(size_t{16} * 16 * 3, value);
    TIFFWriteTile(tiff, samples.data(), 0, 0, 0, 0);
    TIFFClose(tiff);
    return path;
  }

  [[nodiscard]] SlideScale scale_described_as(const char* description) const {
    return find_scale(
        Slide(write<uint8_t>(9, [&](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description); })), 0);
  }

  [[nodiscard]] double mpp_at_resolution(double across, double down) const {
    const auto describe = [&](TIFF* tiff) {
      TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
      TIFFSetField(tiff, TIFFTAG_XRESOLUTION, across);
      TIFFSetField(tiff, TIFFTAG_YRESOLUTION, down);
    };
    return find_scale(Slide(write<uint8_t>(9, describe)), 0).mpp;
  }

  Scratch scratch;
};

TEST_F(TiffTags, AScaleThatIsGuessedAbsurdOrContradictedIsUnknown) {
  EXPECT_EQ(scale_described_as("Aperio|AppMag = 20|MPP = 0.5").mpp, 0.5);
  const SlideScale guessed = scale_described_as("Aperio|AppMag = 20");
  EXPECT_EQ(std::pair(guessed.mpp, guessed.guess), std::pair(0.0, 0.5));
  EXPECT_EQ(scale_described_as("Aperio|AppMag = 40|MPP = 5").mpp, 0);
  EXPECT_EQ(mpp_at_resolution(20'000, 20'000), 0.5);
  EXPECT_EQ(mpp_at_resolution(400'000, 400'000), 0);
  EXPECT_EQ(mpp_at_resolution(20'000, 40'000), 0);
}

TEST_F(TiffTags, TwelveBitsGiveTheirTrueColoursOrARefusal) {
  const std::string stated =
      write<uint16_t>(4095, [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_MAXSAMPLEVALUE, 4095); });
  EXPECT_EQ(image::read_image(stated)(0, 0), cv::Vec3b::all(255));
  EXPECT_THAT(refusal([&] { image::read_image(write<uint16_t>(4095, [](TIFF* /*tiff*/) {})); }),
              HasSubstr("nearly black"));
}

}  // namespace
}  // namespace pathvg::slide
