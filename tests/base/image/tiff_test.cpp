#include "base/image/tiff_file.h"
#include "data/slide/cohort.h"
#include "data/slide/scale.h"
#include "support/files.h"

// NOLINTBEGIN(cppcoreguidelines-pro-type-vararg): libtiff's interface.
namespace pathvg {
namespace {

struct TiffPage {
  int width = 48;
  int height = 32;
  int samples = 3;
  int bits = 8;
  bool has_planes = false;
  bool is_tiled = false;
  int orientation = ORIENTATION_TOPLEFT;
  int offset = 0;  ///< It is added to every sample.
};

uint8_t true_sample(int x, int y, int sample) {
  return sample < 3 ? (x * (3 + sample) + y * (7 - 2 * sample) + 40 * sample) % 200 : 0;
}

image::Image true_picture() {
  image::Image picture(32, 48);
  picture.forEach([](cv::Vec3b& pixel, const int* at) {
    pixel = {true_sample(at[1], at[0], 0), true_sample(at[1], at[0], 1), true_sample(at[1], at[0], 2)};
  });
  return picture;
}

/// The page is one strip or one tile for each plane.
void write_page(TIFF* tiff, const TiffPage& page) {
  for (const auto& [tag, value] : std::vector<std::pair<uint32_t, int>>{
           {TIFFTAG_IMAGEWIDTH, page.width},
           {TIFFTAG_IMAGELENGTH, page.height},
           {TIFFTAG_SAMPLESPERPIXEL, page.samples},
           {TIFFTAG_BITSPERSAMPLE, page.bits},
           {TIFFTAG_ORIENTATION, page.orientation},
           {TIFFTAG_PHOTOMETRIC, page.samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
           {TIFFTAG_PLANARCONFIG, page.has_planes ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
           {page.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page.height}})
    TIFFSetField(tiff, tag, value);
  if (page.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, page.width);
  const uint16_t unspecified = EXTRASAMPLE_UNSPECIFIED;
  if (page.samples == 4) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &unspecified);
  const int together = page.has_planes ? 1 : page.samples;
  for (int plane = 0; plane < page.samples / together; ++plane) {
    std::vector<uint8_t> bytes;
    for (int i = 0; i < page.width * page.height * together; ++i)
      bytes.insert(
          bytes.end(), page.bits / 8,
          true_sample(i / together % page.width, i / together / page.width, plane + i % together) + page.offset);
    (page.is_tiled ? TIFFWriteRawTile : TIFFWriteRawStrip)(tiff, plane, bytes.data(), std::ssize(bytes));
  }
  TIFFWriteDirectory(tiff);
}

TEST(Tiff, EveryLayoutGivesTheStoredPixelsAsAnImageAndAsASlide) {
  const Scratch scratch;
  for (int variant = 0; variant < 32; ++variant) {
    const auto has = [&](int bit) { return (variant & bit) != 0; };
    write_page(image::open_tiff(scratch / "a.tif", "w").get(), {.samples = has(1) ? 4 : 3,
                                                                .bits = has(2) ? 16 : 8,
                                                                .has_planes = has(4),
                                                                .is_tiled = has(8),
                                                                .orientation = has(16) ? 6 : 1});
    EXPECT_EQ(cv::norm(image::read_image(scratch / "a.tif"), true_picture()), 0) << variant;
    EXPECT_EQ(cv::norm(slide::Slide(scratch / "a.tif").read({0, 0, 48, 32}, {48, 32}), true_picture()), 0) << variant;
  }
}

TEST(Tiff, SmallUncompressedTilesOfOneBitAreRead) {
  const Scratch scratch;
  {
    const image::TiffFile tiff = image::open_tiff(scratch / "a.tif", "w");
    for (const uint32_t tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH})
      TIFFSetField(tiff.get(), tag, 16);
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 1);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    std::vector<uint8_t> bytes(32, 0);
    std::fill_n(bytes.begin(), 8, 0xff);
    TIFFWriteRawTile(tiff.get(), 0, bytes.data(), std::ssize(bytes));
  }
  image::Image expected(16, 16, cv::Vec3b::all(0));
  expected.rowRange(0, 4).setTo(cv::Scalar::all(255));
  EXPECT_EQ(cv::norm(image::read_image(scratch / "a.tif"), expected), 0);
}

TEST(Tiff, WhatHasNoTrueColoursIsRefusedByName) {
  const Scratch scratch;
  const auto expect_refused = [&](const std::string& cause) {
    EXPECT_THAT(refusal([&] { image::probe_image(scratch / "a.tif"); }), HasSubstr(cause));
    EXPECT_THAT(refusal([&] { const slide::Slide slide(scratch / "a.tif"); }), HasSubstr(cause));
  };
  for (const bool is_tiled : {false, true}) {
    for (int plane = 0; plane < 3; ++plane)
      write_page(image::open_tiff(scratch / "a.tif", plane == 0 ? "w" : "a").get(),
                 {.samples = 1, .is_tiled = is_tiled});
    expect_refused("separate grey channels");
    write_page(image::open_tiff(scratch / "a.tif", "w").get(), {.bits = 32, .is_tiled = is_tiled});
    expect_refused("32 bits");
    {
      const image::TiffFile tiff = image::open_tiff(scratch / "a.tif", "w");
      TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, COMPRESSION_JP2000);
      write_page(tiff.get(), {.is_tiled = is_tiled});
    }
    expect_refused("JPEG 2000");
  }
}

TEST(Tiff, AnOmeTiffGivesItsScaleAndItsSmallerLevels) {
  const Scratch scratch;
  {
    const image::TiffFile tiff = image::open_tiff(scratch / "case.ome.tif", "w");
    const uint64_t child = 0;
    TIFFSetField(tiff.get(), TIFFTAG_SUBIFD, 1, &child);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION,
                 R"(<OME><Image><Pixels PhysicalSizeX="250" PhysicalSizeXUnit="nm"/></Image></OME>)");
    write_page(tiff.get(), {.width = 96, .height = 64, .is_tiled = true, .offset = 50});
    write_page(tiff.get(), {.is_tiled = true});
  }
  const slide::Slide slide(scratch / "case.ome.tif");
  EXPECT_EQ(cv::norm(slide.read({0, 0, 96, 64}, {48, 32}), true_picture()), 0);
  EXPECT_EQ(slide::find_scale(slide, 0).mpp, 0.25);
  EXPECT_EQ(slide::list_slides({scratch.path()})[0].name, "case");
}

TEST(Slides, AScannersFileIsNeverReadAsItsPreviewOrPassedOver) {
  const Scratch scratch;
  const std::string preview = image::encode_image_file(true_picture(), ".jpg");
  EXPECT_THAT(refusal([&] { const slide::Slide slide(scratch.write("a.mrxs", preview)); }), HasSubstr("Slidedat.ini"));
  EXPECT_THAT(refusal([&] { const slide::Slide slide(scratch.write("b.czi", preview)); }), HasSubstr("4.0.1"));
  scratch.write("c.dcm", preview);
  write_page(image::open_tiff(scratch / "d.unusual", "w").get(), {.is_tiled = true});
  EXPECT_EQ(slide::list_slides({scratch.path()}).size(), 4);
}

}  // namespace
}  // namespace pathvg
// NOLINTEND(cppcoreguidelines-pro-type-vararg)
