// A set holds only what somebody said, and each patient is in one of its splits.
#include <fmt/format.h>

#include "base/image/image.h"
#include "base/output/folder_lock.h"
#include "data/splits/questions.h"
#include "support/process.h"

namespace pathvg {
namespace {

class ImportFacts : public testing::Test {
 protected:
  /// Draws an image of 200 x 100 pixels, unlike any before.
  std::string draw(const std::string& name) {
    image::write_image(scratch / name, image::Image(100, 200, cv::Vec3b(200, shade += 10, 180)));
    return scratch / name;
  }

  /// Annotates a slide with squares of 20 pixels, each at an x and with a class.
  void annotate(const std::string& stem, const std::vector<std::pair<int, std::string>>& squares) const {
    Json features = Json::array();
    for (const auto& [x, text] : squares) {
      const Json ring = {{x, 10}, {x + 20, 10}, {x + 20, 30}, {x, 30}};
      features.push_back({{"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}},
                          {"properties", {{"classification", {{"name", text}}}, {"description", "Ask Dr Who"}}}});
    }
    scratch.write(stem + ".geojson", features.dump());
  }

  [[nodiscard]] Words import_set(const Words& flags) const {
    return Words{"pathvg", "import", "--output_dir", scratch / "set"} + flags;
  }
  [[nodiscard]] datasets::Split split(const std::string& name = "train") const {
    return datasets::read_split(scratch / ("set/" + name + ".jsonl"));
  }

  /// Each row's text and left edge.
  [[nodiscard]] std::multiset<std::string> facts(const std::string& name = "train") const {
    std::multiset<std::string> all;
    for (const datasets::Annotation& row : split(name).rows)
      all.insert(row.expressions[0] + (row.has_box() ? fmt::format(" {:g}", row.box.x1) : " absent"));
    return all;
  }

  Scratch scratch;
  uint8_t shade = 0;
  Words whole{"--val_share", "0", "--test_share", "0"};
};

TEST_F(ImportFacts, AnImageWithoutBoxesIsNegativeAndBoxesOfAResizedCopyAreScaled) {
  draw("a.png");
  draw("b.png");
  const std::string coco = scratch.write("coco.json", R"({"categories": [{"id": 1, "name": "Gland"}],
    "images": [{"id": 1, "file_name": "a.png", "width": 100, "height": 50}, {"id": 2, "file_name": "b.png"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [30, 10, 20, 20]}]})");
  run_well(import_set(Words{"--coco", coco} + whole));
  EXPECT_THAT(facts(), ElementsAre("Gland 60", "Gland absent"));
}

TEST_F(ImportFacts, AnEmptyNameOfAClassShiftsNoOther) {
  draw("yolo/images/a.png");
  scratch.write("yolo/classes.txt", "Fat\n\nGland\n");
  scratch.write("yolo/labels/a.txt", "1 0.5 0.5 0.2 0.2");
  EXPECT_THAT(refusal(import_set({"--yolo", scratch / "yolo"})), HasSubstr("empty name"));
  scratch.write("yolo/labels/a.txt", "2 0.5 0.5 0.2 0.2");
  run_well(import_set({"--yolo", scratch / "yolo"}));
  EXPECT_THAT(facts(), ElementsAre("Gland 80"));
}

TEST_F(ImportFacts, APatientWhoseBarcodeIsHeldOutLeavesTrain) {
  std::string table = "image,x1,y1,x2,y2,class,split\n";
  for (int x = 0;
       const auto& [name, part] :
       {std::pair{"TCGA-AA-0001-01Z.png", "train"}, {"TCGA-AA-0002.png", "train"}, {"tcga.aa.0001_b.png", "Testing"}})
    table += fmt::format("{},{},1,50,50,Gland,{}\n", draw(name), ++x, part);
  run_well(import_set({"--csv", scratch.write("a.csv", table)}));
  EXPECT_THAT(facts(), ElementsAre("Gland 2"));
  EXPECT_THAT(facts("test"), ElementsAre("Gland 3"));

  // A later slide of that patient follows them, and is cut like the set's images.
  annotate("TCGA-AA-0001-DX2", {{40, "Gland"}});
  run_well(import_set({"--slide", draw("TCGA-AA-0001-DX2.png"), "--add"}));
  EXPECT_THAT(facts(), ElementsAre("Gland 2"));
  EXPECT_EQ(split("test").rows.at(1).size.width, 200);
}

TEST_F(ImportFacts, ALaterRoundCorrectsItsOwnSlideAndNoNamesake) {
  annotate("one/a", {{10, "Gland"}, {100, "Gland"}});
  run_well(import_set({"--slide", draw("one/a.png")}));
  annotate("one/a", {{10, "Gland"}});
  run_well(import_set({"--slide", scratch / "one/a.png", "--add"}));
  EXPECT_THAT(facts(), ElementsAre("Gland 10"));

  annotate("two/a", {{50, "Fat"}});
  run_well(import_set({"--slide", draw("two/a.png"), "--add"}));
  const datasets::Split rows = split();
  ASSERT_THAT(facts(), ElementsAre("Fat 50", "Gland 10"));
  EXPECT_NE(rows.rows[0].image, rows.rows[1].image);
  // Nobody looked for either class on the other slide, so the set asks only two questions.
  EXPECT_TRUE(rows.exhaustive);
  EXPECT_EQ(datasets::Questions(rows).all.size(), 2);
}

TEST_F(ImportFacts, ARoundIsWholeOrAbsentAndOneAtATime) {
  annotate("a", {{10, "Gland"}});
  annotate("b", {{50, "Gland"}});
  run_well(import_set({"--slide", draw("a.png")}));
  const Words add = import_set({"--slide", draw("b.png"), "--add"});
  {
    const FolderLock other(scratch / "set");
    EXPECT_THAT(refusal(add), HasSubstr("another pathvg command"));
  }
  // This is what a kill leaves, between the replacing of two splits.
  scratch.write("set/rounds/1/train.jsonl", read_file(scratch / "set/train.jsonl"));
  scratch.write("set/.pathvg-unfinished-round", "1");
  scratch.write("set/train.jsonl", "");
  EXPECT_THAT(refusal({"pathvg", "check", "--data_root", scratch / "set"}), HasSubstr("unfinished"));
  run_well(add);
  EXPECT_THAT(facts(), ElementsAre("Gland 10", "Gland 50"));
}

TEST_F(ImportFacts, ANamedColumnKeepsItsImagesTogetherWhenASetIsDividedAnew) {
  std::string table = "image,x1,y1,x2,y2,text,donor,split\n";
  for (int image = 0; image < 20; ++image)
    table += fmt::format("{},1,1,9,9,Gland,d{},{}\n", draw(fmt::format("{}.png", image)), image / 2,
                         image < 18 ? "train" : "test");
  const Words csv{"--csv", scratch.write("boxes.csv", table), "--group_key", "donor"};
  run_well(import_set(csv));
  EXPECT_EQ(split("test").rows.size(), 2);
  EXPECT_EQ(split("test").rows[0].group, "d9");

  fs::remove_all(scratch / "set");
  run_well(import_set(csv + Words{"--own_splits", "false", "--test_share", "0.4"}));
  EXPECT_EQ(split("test").rows.size(), 8);
  for (const char* name : {"train", "val", "test"}) {
    const std::vector<datasets::Annotation> rows = split(name).rows;
    for (const datasets::Annotation& row : rows)
      EXPECT_EQ(std::ranges::count(rows, row.group, &datasets::Annotation::group), 2) << row.group;
  }
}

TEST_F(ImportFacts, AReleasesSearchGivesTheCorrectionsThatItSetAside) {
  run_well(import_set({"--slide", source_path("tests/formats/v1/images/train_00000.jpg"), "--annotations",
                       source_path("tests/formats/corrected-v1"), "--tile_size", "64"}));
  // Of the hits at 14, 34 and 52, the first was deleted and the last was widened.
  EXPECT_THAT(facts(), ElementsAre("Gland 34", "Gland 50"));
}

}  // namespace
}  // namespace pathvg
