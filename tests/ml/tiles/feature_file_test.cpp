// Other tools' files, in the shapes that their sources write. The oracles repeat this with h5py.
#include "ml/tiles/feature_file.h"

#include <highfive/highfive.hpp>

#include "support/process.h"

namespace pathvg::tiles {
namespace {

template <class Value>
using Table = std::vector<std::vector<Value>>;

class FeatureFiles : public testing::Test {
 protected:
  /// A file with two tiles, which the test may add to.
  template <class Corner = int64_t>
  HighFive::File two_tiles(const std::string& name, const char* features = "features") const {
    make_folder(fs::path(scratch / name).parent_path());
    HighFive::File file(scratch / name, HighFive::File::Truncate);
    file.createDataSet(features, Table<float>{{1, 2, 3}, {4, 5, 6}});
    file.createDataSet("coords", Table<Corner>{{0, 512}, {1024, 512}});
    return file;
  }

  [[nodiscard]] FeatureFileInfo read_two_tiles(const std::string& name) const {
    const SlideFeatures slide = read_feature_file(scratch / name);
    EXPECT_EQ(slide.features.sizes(), at::IntArrayRef({2, 3}));
    EXPECT_EQ(slide.features[1][0].item<float>(), 4);
    EXPECT_EQ(slide.corners[1][0].item<double>(), 1024);
    return slide.info;
  }

  [[nodiscard]] std::string why_refused(const std::string& name) const {
    return refusal({"pathvg", "info", scratch / name});
  }

  Scratch scratch;
};

TEST_F(FeatureFiles, OfTridentGiveTheSideEvenWithoutItsOwnAttribute) {
  {
    const HighFive::File file = two_tiles("a.h5");
    HighFive::DataSet coords = file.getDataSet("coords");
    for (const auto& [name, value] :
         {std::pair{"patch_size", 256}, {"level0_magnification", 40}, {"target_magnification", 20}})
      coords.createAttribute(name, value);
    coords.createAttribute("patch_size_level0", std::string("None"));
    file.getDataSet("features").createAttribute("encoder", std::string("uni_v2"));
  }
  const FeatureFileInfo info = read_two_tiles("a.h5");
  EXPECT_EQ(std::tie(info.tool, info.encoder, info.side, info.mpp), std::tuple("TRIDENT", "uni_v2", 512, 0.25));
}

TEST_F(FeatureFiles, OfClamTakeTheSideFromItsPatches) {
  two_tiles<int32_t>("features/h5_files/a.h5");
  EXPECT_EQ(read_two_tiles("features/h5_files/a.h5").side, 0);
  {
    HighFive::DataSet coords = two_tiles("patches/a.h5", "other").getDataSet("coords");
    coords.createAttribute("patch_size", 256);
    coords.createAttribute("downsample", std::vector{4.0, 4.0});
  }
  const FeatureFileInfo info = read_two_tiles("features/h5_files/a.h5");
  EXPECT_EQ(std::tie(info.tool, info.side, info.in_microns), std::tuple("CLAM", 1024, false));
  EXPECT_THAT(why_refused("patches/a.h5"), HasSubstr("only the tiles' places"));
}

TEST_F(FeatureFiles, MayKeepABatchAxisOrBeCompressedWithLzf) {
  two_tiles("batch.h5", "other").createDataSet("features", std::vector{Table<float>{{1, 2, 3}, {4, 5, 6}}});
  EXPECT_EQ(read_two_tiles("batch.h5").tiles, 2);
  // h5py wrote this file: 64 rows, each with its number 16 times.
  const Tensor features = read_feature_file(source_path("tests/formats/features-lzf.h5")).features;
  ASSERT_EQ(features.sizes(), at::IntArrayRef({64, 16}));
  for (int row = 0; row < 64; ++row) EXPECT_TRUE((features[row] == row).all().item<bool>());
}

TEST_F(FeatureFiles, WithRowsThatWereNeverWrittenAreRefused) {
  two_tiles("a.h5", "other").createDataSet<float>("features", HighFive::DataSpace({2, 50'000}));
  EXPECT_THAT(why_refused("a.h5"), HasSubstr("never written"));
}

TEST_F(FeatureFiles, OfStampAreInMicrons) {
  two_tiles("old.h5", "feats");
  EXPECT_THAT(why_refused("old.h5"), HasSubstr("unit"));
  {
    HighFive::File file = two_tiles<float>("a.H5", "feats");
    file.createAttribute("unit", std::string("um"));
    file.createAttribute("tile_size_um", 256.0);
  }
  EXPECT_TRUE(read_two_tiles("a.H5").in_microns);
  EXPECT_THAT(run_well({"pathvg", "info", scratch / "a.H5"}).out, AllOf(HasSubstr("STAMP"), HasSubstr("256 microns")));
}

TEST_F(FeatureFiles, ThatAreDamagedTooLargeOrPointElsewhereAreRefused) {
  const auto with_features = [&](const std::string& name, const auto& create) {
    {
      HighFive::File file = two_tiles(name, "other");
      create(file);
    }
    return why_refused(name);
  };
  using HighFive::File;
  EXPECT_THAT(with_features("rows.h5", [](File& file) { file.createDataSet("features", Table<float>{{1}}); }),
              HasSubstr("must be [N, D] and [N, 2]"));
  EXPECT_THAT(with_features("nan.h5", [](File& file) { file.createDataSet("features", Table<float>{{1}, {NAN}}); }),
              HasSubstr("NaN"));
  EXPECT_THAT(with_features("slide.h5", [](File& file) { file.createDataSet("features", std::vector{1.0F}); }),
              HasSubstr("whole slide"));
  EXPECT_THAT(with_features("huge.h5", [](File& file) { file.createDataSet<float>("features", {2, size_t{1} << 40}); }),
              HasSubstr("past the limit"));
  EXPECT_THAT(with_features("link.h5", [](File& file) { file.createExternalLink("features", "nan.h5", "features"); }),
              HasSubstr("is a link"));
  scratch.write("cut.h5", read_file(scratch / "nan.h5").substr(0, 1000));
  EXPECT_THAT(why_refused("cut.h5"), HasSubstr("is damaged"));
}

TEST_F(FeatureFiles, OfVersionOneStillOpenAndOfALaterVersionDoNot) {
  const SlideFeatures slide = read_feature_file(source_path("tests/formats/features-v1.h5"));
  EXPECT_EQ(std::tie(slide.info.tool, slide.info.slide_file, slide.info.side, slide.info.mpp),
            std::tuple("pathvg", "train_00000.jpg", 32, 0.5));
  EXPECT_EQ(slide.features.sizes(), at::IntArrayRef({4, 16}));
  EXPECT_EQ(slide.corners[3][1].item<double>(), 32);
  {
    HighFive::File file = two_tiles("later.h5");
    file.createAttribute("pathvg_version", 2);
    file.getDataSet("coords").createAttribute("patch_size", 256);
  }
  EXPECT_THAT(why_refused("later.h5"), HasSubstr("version 2"));
}

}  // namespace
}  // namespace pathvg::tiles
