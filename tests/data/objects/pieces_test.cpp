#include <opencv2/imgproc.hpp>

#include "base/core/random.h"
#include "base/geometry/polygons.h"
#include "data/objects/object_file.h"
#include "data/objects/watershed.h"
#include "support/files.h"

namespace pathvg::objects {
namespace {

constexpr int picture_side = 256;
constexpr int tile_margin = 16;

/// What a perfect network says of a picture, with a margin of background around it.
struct PerfectMaps {
  PerfectMaps() {
    // Discs that touch their neighbours, and a ring of tissue that crosses every tile border.
    for (int y = 12; y < picture_side - 10; y += 23) {
      for (int x = 12; x < picture_side - 10; x += 19) {
        ++discs;
        for (int radius = 10; radius > 0; --radius) {
          cv::Mat1b disc = cv::Mat1b::zeros(depth.size());
          cv::circle(disc, {x + tile_margin, y + tile_margin}, radius, 275 - 25 * radius, cv::FILLED);
          depth = cv::max(depth, disc);
        }
      }
    }
    cv::circle(tissue, {144, 144}, 100, 1, 30);
  }

  [[nodiscard]] std::map<size_t, FoundTile> tiles(int side, const Assembly& assembly) const {
    std::map<size_t, FoundTile> found;
    const cv::Rect all(0, 0, picture_side, picture_side);
    for (int y = 0; y < picture_side; y += side) {
      for (int x = 0; x < picture_side; x += side) {
        const cv::Rect core = cv::Rect(x, y, side, side) & all;
        const cv::Rect part = core + cv::Size(2 * tile_margin, 2 * tile_margin);
        const cv::Mat1b inside = depth(part) > 0;
        const TileMaps maps{part - cv::Point(tile_margin, tile_margin),
                            core,
                            all,
                            image::Image(part.size(), cv::Vec3b(100, 60, 160)),
                            inside,
                            depth(part),
                            cv::Mat1f::ones(part.size()),
                            {cv::Mat1f::ones(part.size())},
                            tissue(part),
                            cv::Mat1b(part.size(), 255)};
        found.emplace(found.size(), decode_tile(maps, assembly));
      }
    }
    return found;
  }

  cv::Mat1b depth = cv::Mat1b::zeros(picture_side + 2 * tile_margin, picture_side + 2 * tile_margin);
  cv::Mat1b tissue = cv::Mat1b::zeros(depth.size());
  size_t discs = 0;
};

const Assembly at_half_scale{
    .limits = {}, .object_classes = 1, .to_slide = Affine::scale(2), .bounds = {0, 0, 512, 512}, .mpp = 0.5};

TEST(Pieces, MakeTheSameObjectsWhereverTheTileBordersLie) {
  const PerfectMaps maps;
  const auto outlines_with = [&](int side) {
    std::multiset<std::string> outlines;
    for (const Object& object : gather_tiles(maps.tiles(side, at_half_scale), at_half_scale)) {
      EXPECT_TRUE(is_valid(object.shape()));
      EXPECT_EQ(object.shape().rings.size(), object.kind == Kind::tissue ? 2 : 1);
      outlines.insert(object.corners);
    }
    return outlines;
  };
  const std::multiset<std::string> whole = outlines_with(picture_side);
  EXPECT_EQ(whole.size(), maps.discs + 1);
  for (const int side : {37, 64, 100}) EXPECT_TRUE(outlines_with(side) == whole) << side;
}

TEST(Watershed, PartsTwoPeaksOnlyIfTheDipBetweenThemIsDeepEnough) {
  const cv::Mat1b depth = (cv::Mat1b(1, 7) << 100, 200, 140, 250, 90, 0, 10);
  const auto labels = [&](int dip) { return std::vector<int>(separate_objects(depth, dip).clone()); };
  EXPECT_THAT(labels(60), ElementsAre(2, 2, 1, 1, 1, 0, 3));
  EXPECT_THAT(labels(61), ElementsAre(1, 1, 1, 1, 1, 0, 3));
}

TEST(Objects, AreMeasuredInMicronsAndKeepTheirOutlines) {
  Object object;
  const Shape shape = Shape::rectangle({100'000, 50, 100'040.5, 60});
  object.set_shape(shape, 0.5);
  EXPECT_EQ(object.shape().rings, shape.rings);
  const auto near = [](double value) { return testing::FloatNear(static_cast<float>(value), 1e-3F); };
  // A rectangle's second moment along a side is that side's square over 12.
  EXPECT_THAT(
      std::span(object.measurements).first(5),
      ElementsAre(near(101.25), near(50.5), near(4 * 20.25 / std::sqrt(12)), near(20 / std::sqrt(12)), near(1)));
  object.set_shape(shape, 0);
  EXPECT_TRUE(std::isnan(object.measurements[area_um2]));
}

TEST(TileJournal, KeepsWholeTilesAndDropsOneThatAKillCutShort) {
  const Scratch scratch;
  const std::map<size_t, FoundTile> tiles = PerfectMaps().tiles(128, at_half_scale);
  const fs::path file = scratch / "progress_1.bin";
  for (TileJournal journal(file, "key"); const auto& [number, tile] : tiles) journal.add(number, tile);
  fs::resize_file(file, fs::file_size(file) - 5);
  {
    TileJournal journal(file, "key");
    EXPECT_EQ(journal.take_earlier().size(), 3);
    journal.add(3, tiles.at(3));
  }
  EXPECT_EQ(to_bytes(gather_tiles(TileJournal(file, "key").take_earlier(), at_half_scale)),
            to_bytes(gather_tiles(tiles, at_half_scale)));
  EXPECT_THAT(TileJournal(file, "another key").take_earlier(), IsEmpty());
  EXPECT_THAT(refusal([&] { TileJournal(scratch.write("mine.bin", "My notes"), "key"); }),
              HasSubstr("was not written by pathvg"));
}

TEST(Findings, ThatAreDamagedAreRefused) {
  const Scratch scratch;
  const Findings findings{{{"Disc"}, {"Ring", Kind::tissue}},
                          gather_tiles(PerfectMaps().tiles(256, at_half_scale), at_half_scale)};
  write_findings(scratch / "objects_1.bin", findings, Json::object());
  EXPECT_EQ(to_bytes(read_all_findings(scratch.path()).objects), to_bytes(findings.objects));
  std::string bytes = read_file(scratch / "objects_1.bin");
  ++bytes[bytes.size() / 2];
  EXPECT_THAT(refusal([&] { read_findings(scratch.write("changed.bin", bytes)); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace pathvg::objects
