// Other tools' files, in the shapes that those tools write. Each expected box was worked out by hand from its sample.
#include <fmt/format.h>

#include "base/image/image.h"
#include "data/splits/split.h"
#include "support/process.h"

namespace pathvg {
namespace {

class ImportFormats : public testing::Test {
 protected:
  /// Draws an image of 200 x 100 pixels.
  std::string draw(const std::string& name, int shade = 0) const {
    image::write_image(scratch / name, image::Image(100, 200, cv::Vec3b(200, shade, 180)));
    return scratch / name;
  }

  std::string sample(const std::string& name, const std::string& as) const {
    return scratch.write(as, read_file(source_path("tests/data/importers/samples/" + name)));
  }

  [[nodiscard]] Words import_set(const Words& flags) const {
    fs::remove_all(scratch / "set");
    return Words{"pathvg", "import", "--output_dir", scratch / "set"} + flags;
  }

  [[nodiscard]] Words rows_of(const std::string& split) const {
    Words rows;
    for (const datasets::Annotation& row : datasets::read_split(scratch / ("set/" + split + ".jsonl")).rows)
      rows.push_back(
          fmt::format("{} {:g} {:g} {:g} {:g}", row.expressions[0], row.box.x1, row.box.y1, row.box.x2, row.box.y2));
    return rows;
  }

  Scratch scratch;
};

TEST_F(ImportFormats, AsapGivesGroupsAndPoints) {
  sample("asap.xml", "case.xml");
  const Outcome outcome = run_well(import_set({"--slide", draw("case.png"), "--box_size", "10"}));
  EXPECT_THAT(rows_of("train"), ElementsAre("Tumor 10.5 20 60 80", "Mitosis 95 45 105 55"));
  EXPECT_THAT(outcome.err, HasSubstr("left out 1 measurements"));
  EXPECT_THAT(outcome.out, testing::EndsWith("       1  Mitosis\n       1  Tumor\n"));
  fs::remove_all(scratch / "set");
  run_well(import_set({"--slide", scratch / "case.png"}));
  EXPECT_EQ(read_rows(scratch / "set/train.jsonl").back()["point"], Json({100, 50}));
}

TEST_F(ImportFormats, ImageScopeGivesRectanglesAndEllipsesButNoExclusions) {
  run_well(import_set({"--slide", draw("case.png"), "--annotations", sample("imagescope.xml", "drawn.xml")}));
  EXPECT_THAT(rows_of("train"), ElementsAre("Gland 10 20 50 70", "Gland 80 30 120 90"));
}

TEST_F(ImportFormats, QuPathGivesItsAnnotationsAndDetectionsOfStructures) {
  sample("qupath.geojson", "case.geojson");
  run_well(import_set({"--slide", draw("case.png"), "--box_size", "4"}));
  EXPECT_THAT(rows_of("train"),
              ElementsAre("Tumor 10 20 50 70", "Positive 1 1 5 5", "Mitosis 98 48 102 52", "Mitosis 118 48 122 52"));
}

TEST_F(ImportFormats, VocCountsFromOneAndKeepsItsLists) {
  for (const std::string stem : {"a", "b"}) {
    sample("voc.xml", "voc/Annotations/" + stem + ".xml");
    draw("voc/JPEGImages/" + stem + ".png", stem[0]);
  }
  scratch.write("voc/ImageSets/Main/trainval.txt", "a\r\n");
  scratch.write("voc/ImageSets/Main/test.txt", "b\r\n");
  run_well(import_set({"--voc", scratch / "voc/Annotations", "--phrases", sample("phrases.csv", "phrases.csv")}));
  for (const char* split : {"train", "test"})
    EXPECT_THAT(rows_of(split), ElementsAre("White cell, any kind 0 20 50 70"));
  EXPECT_EQ(read_rows(scratch / "set/test.jsonl")[0]["image"], "../voc/JPEGImages/b.png");
}

TEST_F(ImportFormats, YoloGivesBoxesAndPolygonsFromRoboflowsFolders) {
  for (const std::string split : {"train", "valid"}) {
    draw("yolo/" + split + "/images/a.png", split[0]);
    sample("yolo.txt", "yolo/" + split + "/labels/a.txt");
  }
  const Outcome outcome = run_well(import_set({"--yolo", sample("data.yaml", "yolo/data.yaml"), "--val_share", "0.3"}));
  for (const char* split : {"train", "val"})
    EXPECT_THAT(rows_of(split), ElementsAre("WBC 40 30 60 70", "RBC 100 10 150 90"));
  EXPECT_THAT(outcome.err, HasSubstr("--val_share has no effect"));
  scratch.write("yolo/train/classes.txt", "RBC\nWBC\n");
  run_well(import_set({"--yolo", scratch / "yolo/train", "--phrases", sample("phrases.csv", "phrases.csv")}));
  EXPECT_THAT(rows_of("train"), ElementsAre("White cell, any kind 40 30 60 70"));
}

TEST_F(ImportFormats, ATableGivesPointsSplitsAndAScale) {
  run_well(import_set({"--csv", sample("points.csv", "points.csv")}));
  EXPECT_EQ(read_rows(scratch / "set/train.jsonl")[0]["point"], Json({100, 50}));
  fs::remove_all(scratch / "set");
  run_well(import_set({"--csv", scratch / "points.csv", "--box_size", "20", "--mpp", "0.25"}));
  EXPECT_THAT(rows_of("train"), ElementsAre("Mitosis 90 40 110 60"));
  EXPECT_THAT(rows_of("val"), ElementsAre("Mitosis 10.5 20 30.5 40"));
  EXPECT_EQ(read_rows(scratch / "set/val.jsonl")[0]["mpp"], 0.25);
}

TEST_F(ImportFormats, CocoFromCvatKeepsMasksAttributesAndTurnsInRoboflowsFolders) {
  for (const std::string split : {"train", "test"}) {
    sample("coco.json", "coco/" + split + "/_annotations.coco.json");
    draw("coco/" + split + "/a.png", static_cast<int>(split.size()));
  }
  const Outcome outcome = run_well(import_set({"--coco", scratch / "coco"}));
  EXPECT_THAT(rows_of("test"), ElementsAre("Gland 20 30 80 70", "Gland 120 20 140 80"));
  EXPECT_THAT(outcome.err, HasSubstr("passed over description, grade"));
  draw("coco/test/a.png", 5);
  EXPECT_THAT(refusal(import_set({"--coco", scratch / "coco"})), HasSubstr("also held out"));
}

TEST_F(ImportFormats, CocoCornersAndCaptionsOnImagesAreNotMisread) {
  const std::string file = scratch.write("a.json", R"({"categories": [{"id": 1, "name": "object"}],
    "images": [{"id": 1, "file_name": "a.png", "width": 200, "height": 100, "caption": "Éosin near a gland"},
               {"id": 2, "file_name": "a.png", "width": 200, "height": 100, "caption": "The wide gland"}],
    "annotations": [{"image_id": 1, "category_id": 1, "bbox": [110, 70, 130, 90], "tokens_positive": [[0, 5]]},
                    {"image_id": 1, "category_id": 1, "bbox": [150, 20, 170, 40], "tokens_positive": [[13, 18]]},
                    {"image_id": 2, "category_id": 1, "bbox": [1, 2, 3, 4], "tokens_positive": [[9, 14]]}]})");
  EXPECT_THAT(refusal(import_set({"--coco", file})), HasSubstr("--box_format"));
  run_well(import_set({"--coco", file, "--box_format", "xyxy"}));
  EXPECT_THAT(rows_of("train"), ElementsAre("Éosin 110 70 130 90", "gland 150 20 170 40", "The wide gland 1 2 3 4"));
}

TEST_F(ImportFormats, CopiesOfAPictureStayInOneSplitAndPathsStayRelative) {
  std::string table = "image,x1,y1,x2,y2,text\n";
  for (int picture = 0; picture < 8; ++picture) {
    for (const auto& [name, shade] :
         {std::pair{"{}_png.rf.aa.png", 0}, {"{}_png.rf.bb.png", 100}, {"copy of {}.png", 0}}) {
      const std::string file = fmt::format(fmt::runtime(name), picture);
      draw(file, picture + shade);
      table += fmt::format("{},1,1,9,9,{}\n", file, picture);
    }
  }
  scratch.write("a.csv", table);
  run_well({"env", "-C", scratch.path(), "pathvg", "import", "--csv", "a.csv", "--output_dir", "set"});
  for (const char* split : {"train", "val", "test"}) {
    const Words rows = rows_of(split);
    for (const std::string& row : rows) EXPECT_EQ(std::ranges::count(rows, row), 3);
  }
  EXPECT_THAT(read_rows(scratch / "set/train.jsonl")[0]["image"].get<std::string>(), testing::StartsWith("../"));
}

TEST_F(ImportFormats, ACopyThatIsAddedLaterJoinsItsOriginal) {
  draw("a.png", 1);
  draw("b.png", 2);
  draw("copy.png", 2);
  const std::string header = "image,x1,y1,x2,y2,text,split\n";
  run_well(import_set({"--csv", scratch.write("a.csv", header + "a.png,1,1,9,9,A,train\nb.png,1,1,9,9,B,test")}));
  run_well({"pathvg", "import", "--csv", scratch.write("b.csv", header + "copy.png,1,1,9,9,C,"), "--add",
            "--output_dir", scratch / "set"});
  EXPECT_THAT(rows_of("test"), ElementsAre("B 1 1 9 9", "C 1 1 9 9"));
}

TEST_F(ImportFormats, CvatsVocHasSubfoldersAndCapitalLists) {
  for (const std::string patient : {"p1", "p2"}) {
    sample("voc.xml", "voc/Annotations/" + patient + "/a.xml");
    draw("voc/JPEGImages/" + patient + "/a.png", patient[1]);
  }
  scratch.write("voc/ImageSets/Main/Train.txt", "p1/a\n");
  scratch.write("voc/ImageSets/Main/Test.txt", "p2/a\n");
  run_well(import_set({"--voc", scratch / "voc", "--phrases", scratch.write("p.csv", "Phrase,Class\nWhite cell,WBC")}));
  EXPECT_THAT(rows_of("train"), ElementsAre("White cell 0 20 50 70"));
  EXPECT_EQ(read_rows(scratch / "set/test.jsonl").at(0)["image"], "../voc/JPEGImages/p2/a.png");
}

TEST_F(ImportFormats, YoloKeepsCvatsSplitsAndNamesLabelsWithoutAnImage) {
  for (const std::string folder : {"yolo/obj_train_data/", "yolo/obj_Test_data/"}) {
    draw(folder + "a.png", folder[9]);
    sample("yolo.txt", folder + "a.txt");
  }
  sample("yolo.txt", "yolo/obj_train_data/gone.txt");
  scratch.write("yolo/obj.names", "RBC\nWBC\n");
  EXPECT_THAT(run_well(import_set({"--yolo", scratch / "yolo"})).err, HasSubstr("gone.txt"));
  EXPECT_EQ(read_rows(scratch / "set/test.jsonl").at(0)["image"], "../yolo/obj_Test_data/a.png");
  const std::string both = scratch.write("yolo/a.yaml", "val: obj_Test_data\ntrain: obj_Test_data\nnames: [RBC, WBC]");
  EXPECT_THAT(run_well(import_set({"--yolo", both})).err, HasSubstr("in an earlier split too"));
  EXPECT_EQ(rows_of("train").size(), 2);
}

TEST_F(ImportFormats, CocosOwnLayoutFindsItsImagesAndAQuotedTurnCounts) {
  for (const std::string subset : {"train2017", "val2017"}) {
    draw("coco/" + subset + "/a.png", subset[0]);
    scratch.write("coco/annotations/instances_" + subset + ".json", R"({"categories": [{"id": 1, "name": "Gland"}],
      "images": [{"id": 1, "file_name": "a.png"}],
      "annotations": [{"image_id": 1, "category_id": 1, "bbox": [100, 40, 60, 20], "attributes": {"rotation": "90.0"}}]})");
  }
  for (const Words& base : {Words{}, Words{"--image_base", scratch / "coco"}}) {
    run_well(import_set(Words{"--coco", scratch / "coco"} + base));
    EXPECT_THAT(rows_of("val"), ElementsAre("Gland 120 20 140 80"));
    EXPECT_EQ(read_rows(scratch / "set/val.jsonl").at(0)["image"], "../coco/val2017/a.png");
  }
}

TEST_F(ImportFormats, EachSlideFailsAlone) {
  for (const std::string stem : {"a", "b", "c"}) {
    draw("slides/" + stem + ".png");
    sample("imagescope.xml", "slides/" + stem + ".xml");
  }
  for (const char* name : {"b.png", "c.xml", "stray.dcm"}) scratch.write("slides/" + std::string(name), "damaged");
  EXPECT_THAT(refusal(import_set({"--slide", scratch / "slides"})),
              AllOf(HasSubstr("2 bad"), HasSubstr("b.png"), HasSubstr("c.xml")));
  EXPECT_THAT(run_well(import_set({"--slide", scratch / "slides", "--skip_invalid"})).err, HasSubstr("stray.dcm"));
  EXPECT_EQ(rows_of("train").size(), 2);
}

TEST_F(ImportFormats, EveryRepeatedSlideIsTaken) {
  for (const char* name : {"a.xml", "b.xml"}) sample("imagescope.xml", name);
  run_well(import_set({"--slide", draw("a.png"), "--slide", draw("b.png"), "--val_share", "0", "--test_share", "0"}));
  EXPECT_EQ(rows_of("train").size(), 4);
}

}  // namespace
}  // namespace pathvg
