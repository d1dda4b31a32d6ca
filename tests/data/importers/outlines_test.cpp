#include "data/regions/outlines.h"

#include <opencv2/imgcodecs.hpp>

#include "base/geometry/patch.h"
#include "base/geometry/polygons.h"
#include "data/importers/coco_outlines.h"
#include "data/importers/masks.h"
#include "data/regions/geojson.h"
#include "support/process.h"

namespace pathvg::datasets {
namespace {

class Masks : public testing::Test {
 protected:
  Masks() {
    objects(cv::Rect(2, 2, 10, 10)) = 300;
    objects(cv::Rect(5, 5, 3, 3)) = 0;
    objects(cv::Rect(12, 2, 6, 6)) = 7;
    classes.setTo(1, objects == 300);
    classes.setTo(2, objects == 7);
  }

  void save(const std::string& name, const cv::Mat& picture) const {
    make_folder(fs::path(scratch / name).parent_path());
    cv::imwrite(scratch / name, picture);
  }

  [[nodiscard]] Split read(const std::string& folder, const std::string& text = "",
                           const std::string& table = "class,phrase\n1,Ring\n2,Block\n") const {
    Phrases phrases(table.empty() ? "" : scratch.write("phrases.csv", table));
    return read_masks(scratch / folder, text, phrases);
  }

  Scratch scratch;
  cv::Mat3b image = cv::Mat3b(20, 30, cv::Vec3b(200, 150, 200));
  cv::Mat1w objects = cv::Mat1w::zeros(20, 30);
  cv::Mat1b classes = cv::Mat1b::zeros(20, 30);
};

TEST_F(Masks, GiveEachObjectItsOwnPixelsItsHoleAndItsClass) {
  save("set/train/images/a.jpg", image);
  save("set/train/objects/a.png", objects);
  save("set/train/classes/a.png", classes);
  save("set/test/images/b.png", image);
  save("set/test/classes/b.tif", classes);
  const Split split = read("set");
  std::vector<std::tuple<std::string, std::string, Kind, double>> found;
  for (const Annotation& row : split.rows)
    found.emplace_back(row.split, row.expressions[0], row.kind,
                       area_of(pixels_of(parse_annotation(annotation_to_json(row)))));
  using std::tuple;
  EXPECT_THAT(found, ElementsAre(tuple("test", "Ring", Kind::tissue, 91), tuple("test", "Block", Kind::tissue, 36),
                                 tuple("train", "Block", Kind::object, 36), tuple("train", "Ring", Kind::object, 91)));
}

TEST_F(Masks, OfCellposeAndStarDistAndOfOnlyForegroundAreRead) {
  save("cellpose/a.png", image);
  save("cellpose/a_masks.png", objects);
  save("stardist/images/a.tif", image);
  save("stardist/masks/a.tif", cv::Mat1i(objects));
  save("binary/images/a.png", image);
  objects.col(12) = 0;
  save("binary/objects/a.png", objects > 0);
  for (const char* folder : {"cellpose", "stardist", "binary"})
    EXPECT_EQ(read(folder, "Cell", "").rows.size(), 2) << folder;
}

TEST_F(Masks, AtFaultAreNamedWithTheCause) {
  cv::Mat3b painted = cv::Mat3b::zeros(20, 30);
  painted.setTo(cv::Scalar(0, 0, 255), classes > 0);
  for (const char* name : {"large", "painted", "unknown", "unlabelled"})
    save(fmt::format("set/images/{}.png", name), image);
  save("set/classes/large.png", cv::Mat1b::ones(40, 60));
  save("set/classes/painted.png", painted);
  save("set/classes/unknown.png", classes * 3);
  EXPECT_THAT(read("set").bad_rows, ElementsAre(HasSubstr("large.png: is 60x40, but its image is 30x20"),
                                                HasSubstr("painted.png: no table names its colour #ff0000"),
                                                HasSubstr("unknown.png: no table names its class number 3"),
                                                HasSubstr("unlabelled.png: has no label picture")));
  EXPECT_EQ(read("set", "", "#FF0000,Tumor\n").rows.size(), 1);
}

TEST_F(Masks, WhoseNumbersAreClassesAreNotTakenForObjects) {
  cv::Mat1b numbers = cv::Mat1b::zeros(20, 90);
  for (int place = 0; place < 9; ++place) numbers(cv::Rect(10 * place, 2, 6, 6)) = place < 7 ? 1 : 2;
  save("set/images/a.png", cv::Mat3b(numbers.size(), cv::Vec3b(200, 150, 200)));
  save("set/masks/a.png", numbers);
  EXPECT_THAT(read("set", "Cell", "").bad_rows, ElementsAre(HasSubstr("move such pictures to classes/")));
}

TEST(CocoOutlines, OfTissueKeepEveryPiece) {
  const Scratch scratch;
  cv::imwrite(scratch / "a.png", cv::Mat3b(40, 40, cv::Vec3b(200, 150, 200)));
  const std::string coco = scratch.write("coco.json", R"({
    "images": [{"id": 1, "file_name": "a.png", "width": 40, "height": 40}], "categories": [{"id": 1, "name": "Stroma"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 36, 36],
                     "segmentation": [[0,0, 10,0, 10,10, 0,10], [30,30, 36,30, 36,36]]}]})");
  run_well({"pathvg", "import", "--coco", coco, "--tissue", "Stroma", "--output_dir", scratch / "set"});
  std::vector<std::pair<Kind, double>> pieces;
  for (const Split split = read_split(scratch / "set/train.jsonl"); const Annotation& row : split.rows)
    pieces.emplace_back(row.kind, row.area());
  EXPECT_THAT(pieces, ElementsAre(std::pair(Kind::tissue, 100), std::pair(Kind::tissue, 18)));
}

TEST(CocoOutlines, AreTheSameFromPolygonsAndFromBothKindsOfCounts) {
  const auto pixels = [](const char* segmentation) {
    return pixels_of(pieces_of_segmentation(parse_json(segmentation)).at(0));
  };
  const Patch corner{{1, 1, 2}, {2, 1, 3}};
  EXPECT_EQ(pixels("[[1,1, 2,1, 2,2, 3,2, 3,3, 1,3]]"), corner);
  EXPECT_EQ(pixels(R"({"size": [4, 5], "counts": [5, 2, 3, 1, 9]})"), corner);
  EXPECT_EQ(pixels(R"({"size": [4, 5], "counts": "523O6"})"), corner);
  EXPECT_THAT(refusal([&] { pixels(R"({"size": [4, 5], "counts": [5, 99]})"); }), HasSubstr("do not fit"));
}

TEST(GeoJsonOutlines, SurviveWritingImportingAndCuttingWithTheirHolesAndKinds) {
  const Scratch scratch;
  cv::imwrite(scratch / "case.png", cv::Mat3b(100, 100, cv::Vec3b(200, 150, 200)));
  const Shape ring = Shape::polygon({{{10.25, 10}, {60, 15}, {55, 70}, {12, 60}}, {{20, 20}, {30, 22.5}, {25, 35}}});
  Shape stroma = Shape::polygon({{{70, 70}, {95, 75}, {80, 95}}});
  stroma.kind = Kind::tissue;
  const std::vector<Region> drawn{{ring, "Gland"}, {Shape::point({80.5, 20}), "Cell"}, {stroma, "Stroma"}};
  regions::write_geojson(scratch / "case.geojson", drawn, {});
  EXPECT_THAT(read_file(scratch / "case.geojson"), HasSubstr(R"("objectType":"detection")"));
  run_well({"pathvg", "import", "--slide", scratch / "case.png", "--mpp", "1", "--tile_size", "100", "--output_dir",
            scratch / "set"});
  const Split split = read_split(scratch / "set/train.jsonl");
  ASSERT_EQ(split.rows.size(), drawn.size());
  for (size_t i = 0; i < drawn.size(); ++i) {
    EXPECT_EQ(split.rows[i].rings, drawn[i].rings);
    EXPECT_EQ(split.rows[i].box, drawn[i].box);
    EXPECT_EQ(split.rows[i].kind, drawn[i].kind);
  }
}

}  // namespace
}  // namespace pathvg::datasets
