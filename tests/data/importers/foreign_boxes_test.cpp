#include "data/importers/foreign_boxes.h"

#include "support/files.h"

namespace pathvg {
namespace {

datasets::Split csv_split(const std::string& text) {
  const Scratch scratch;
  return datasets::read_csv_boxes(scratch.write("a.csv", text), {});
}

TEST(CsvBoxes, TablesAsPeopleSaveThemGiveTheSameRow) {
  const Json clean = {{"image", "é.jpg"}, {"bbox", {1.5, 2, 30, 40}}, {"expression", "Nest, left"}, {"group", "12"}};
  for (const char* text :
       {"image,x1,y1,x2,y2,text,group,patient\né.jpg,1.5,2,30,40,\"Nest, left\",control,12\n",
        "\xEF\xBB\xBFImage;X1;Y1;X2;Y2;Text;Patient ID\r\n\r\né.jpg;1,5;2;30;40;Nest, left;12,0\r\n;;;\r\n",
        "My boxes\nlabel\tfilename\tx\ty\tw\th\tpatient\nNest, left\té.jpg\t1.5\t2.0\t28.5\t38\t12.0",
        "file, width, height, xmin, ymin, xmax, ymax, class, slide\r"
        "é.jpg, 99, 99, 1.5, 2, 30, 40, \"Nest, left\", 12,\r"}) {
    const datasets::Split split = csv_split(text);
    ASSERT_EQ(split.rows.size(), 1) << text;
    EXPECT_EQ(datasets::annotation_to_json(split.rows[0]),
              datasets::annotation_to_json(datasets::parse_annotation(clean)))
        << text;
  }
}

TEST(CsvBoxes, WhatIsAmbiguousIsNamedWithItsLine) {
  EXPECT_THAT(
      csv_split("image;x1;y1;x2;y2;text\na;1;2;1,234;9;t\na;1;2;3;9;t;u\na;1;2;3;9;\xE9\n").bad_rows,
      ElementsAre(AllOf(HasSubstr("a.csv:2"), HasSubstr("thousands")), HasSubstr("7 fields"), HasSubstr("not UTF-8")));
  EXPECT_THAT(refusal([] { csv_split("image,text\na,b\n"); }), HasSubstr("no header names a box's columns"));
}

TEST(CocoBoxes, TakesCornersCaptionsAndPatients) {
  const Scratch scratch;
  const datasets::Split split = datasets::read_coco_boxes(scratch.write("a.json", R"({
    "images": [{"id": 1, "file_name": "a.jpg", "width": 99, "height": 88, "patient_id": 7}],
    "categories": [{"id": 3, "name": "Gland"}],
    "annotations": [{"id": 1, "image_id": 1.0, "category_id": 3, "bbox": [1, 2, 3, 4]},
                    {"id": 2, "image_id": "1", "category_id": 3, "bbox": [1, 2, 3, 4], "caption": "Big gland"},
                    {"id": 3, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4], "iscrowd": 1},
                    {"id": 4, "image_id": 2, "category_id": 3, "bbox": [1, 2, 3, 4]}]})"),
                                                          {});
  ASSERT_EQ(split.rows.size(), 2);
  EXPECT_EQ(split.rows[0].box, (Box{1, 2, 4, 6}));
  EXPECT_EQ(split.rows[0].group, "7");
  EXPECT_THAT(split.rows[0].expressions, ElementsAre("Gland"));
  EXPECT_THAT(split.rows[1].expressions, ElementsAre("Big gland"));
  EXPECT_THAT(split.bad_rows, ElementsAre(HasSubstr("annotation 4: its image_id")));
}

}  // namespace
}  // namespace pathvg
