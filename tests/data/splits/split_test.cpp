#include "base/image/image.h"
#include "data/splits/data_set.h"
#include "data/splits/image_files.h"
#include "data/splits/knowledge.h"
#include "data/splits/validation_split.h"
#include "grounding/compat/pth_split.h"
#include "support/files.h"

namespace pathvg {
namespace {

class Splits : public testing::Test {
 protected:
  Splits() { data.data_root = scratch.path(); }

  static std::string row(const std::string& image, const Json& changes = Json::object()) {
    Json fields = {{"image", image}, {"bbox", {1, 2, 5, 6}}, {"expression", "Gland"}};
    fields.update(changes);
    return json_line(fields);
  }

  datasets::Split checked(const std::string& rows) {
    datasets::Split split = datasets::read_split(scratch.write("rows.jsonl", rows));
    datasets::locate_images(split, data);
    datasets::check_images(split, data);
    datasets::clip_boxes(split);
    return split;
  }

  [[nodiscard]] datasets::DataSet set() const { return datasets::DataSet(data, compat::read_pth_or_jsonl_rows); }

  Scratch scratch;
  datasets::DataOptions data;
};

TEST_F(Splits, BadRowsAreListedTogetherByLine) {
  const std::string rows = row("a") + row("a", {{"bbox", {410, 96, 120, 300}}}) + row("a", {{"expression", {" "}}}) +
                           row("a", {{"bbox", {1, 1, 1, 5}}});
  EXPECT_THAT(refusal([&] { datasets::read_split(scratch.write("t.jsonl", rows)); }),
              AllOf(HasSubstr("3 bad rows"), HasSubstr("t.jsonl:2: bbox [410, 96, 120, 300] has x2 < x1"),
                    HasSubstr(":3: the expression is empty"), HasSubstr(":4:")));
}

TEST_F(Splits, JsonThatIsNotOneObjectALineIsNamedAsSuch) {
  const Json one = Json::parse(row("a"));
  for (const std::string& text : {Json::array({one}).dump(), Json::array({one}).dump(2), one.dump(2)})
    EXPECT_THAT(refusal([&] { datasets::read_split(scratch.write("t.jsonl", text)); }),
                HasSubstr("not one object a line"));
}

TEST_F(Splits, APthFileKeepsWholePixelsAndKnowledge) {
  const datasets::Annotation original = datasets::parse_annotation(Json::parse(
      row("é.png", {{"bbox", {1.9, 2.9, 5.1, 7.95}}, {"expression", {"[ Gland ]", "other"}}, {"knowledge", {"k"}}})));
  compat::write_pth_rows(scratch / "a.pth", {datasets::as_pth_row(original)});
  const datasets::Annotation read = datasets::read_split(scratch / "a.pth", compat::read_pth_or_jsonl_rows).rows.at(0);
  EXPECT_EQ(read.image, "é.png");
  EXPECT_EQ(read.box, (Box{1, 2, 4, 7}));
  EXPECT_THAT(read.expressions, ElementsAre("Gland"));
  EXPECT_THAT(read.knowledge, ElementsAre("k", "", ""));
}

TEST_F(Splits, AShortListInAPthFileRepeatsItsLastSentence) {
  compat::write_pth_rows(scratch / "a.pth",
                         {datasets::parse_annotation(Json::parse(row("a", {{"knowledge", {"j", "k"}}})))});
  EXPECT_THAT(datasets::read_split(scratch / "a.pth", compat::read_pth_or_jsonl_rows).rows.at(0).knowledge,
              ElementsAre("j", "k", "k"));
}

TEST_F(Splits, FilesOfOneNameMustAgree) {
  const datasets::Split original = datasets::read_split(scratch.write("train.jsonl", row("a.png")));
  compat::write_pth_rows(scratch / "refpath_train.pth", {datasets::as_pth_row(original.rows[0])});
  EXPECT_EQ(set().open_split("train").rows.size(), 1);
  scratch.write("train.jsonl", row("b.png"));
  EXPECT_THAT(refusal([&] { std::ignore = set().open_split("train"); }), HasSubstr("their rows differ"));
}

TEST_F(Splits, ValFallsBackToBothTestSplits) {
  scratch.write("testA.jsonl", row("a"));
  scratch.write("testB.jsonl", row("b") + row("c"));
  EXPECT_EQ(set().open_split("val").rows.size(), 3);
}

TEST_F(Splits, ImagesAreFoundByBaseNameAndBoxesClipped) {
  image::write_image(scratch / "refpath_image/a.png", image::Image(4, 8, cv::Vec3b()));
  EXPECT_EQ(checked(row("C:\\old\\a.png")).rows[0].box, (Box{1, 2, 5, 4}));
  EXPECT_THAT(refusal([&] { checked(row("x/a.png") + row("y/a.png")); }), HasSubstr("same base name"));
  EXPECT_THAT(refusal([&] { checked(row("b.png") + row("c.png")); }), HasSubstr("2 missing images"));
  EXPECT_THAT(refusal([&] { checked(row("a.png", {{"bbox", {20, 20, 30, 30}}})); }), HasSubstr("outside"));
}

TEST_F(Splits, ValidationAvoidsTestImagesAndKeepsGroupsWhole) {
  std::string rows;
  for (int i = 0; i < 80; ++i) rows += row(std::to_string(i), {{"group", i / 2}});
  datasets::Split train = datasets::read_split(scratch.write("train.jsonl", rows));
  scratch.write("val.jsonl", row("v"));
  EXPECT_EQ(datasets::choose_validation(train, set(), "auto", 1).name, "val");

  scratch.write("testA.jsonl", row("v"));
  const datasets::Split held = datasets::choose_validation(train, set(), "auto", 1);
  EXPECT_EQ(held.rows.size(), 4);
  EXPECT_EQ(train.rows.size(), 76);
  for (const datasets::Annotation& one : held.rows)
    EXPECT_EQ(std::ranges::count(train.rows, one.group, &datasets::Annotation::group), 0);
}

TEST_F(Splits, KnowledgeJoinsOnBoxAndLetters) {
  const datasets::KnowledgeJoin join(datasets::read_split(
      scratch.write("a.jsonl", row("theirs", {{"expression", "**GLAND.**\n"}, {"knowledge", {"k"}}}))));
  const datasets::Split ours = datasets::read_split(scratch.write(
      "b.jsonl", row("ours") + row("ours", {{"bbox", {1, 2, 5, 7}}}) + row("ours", {{"expression", "Fat"}})));
  EXPECT_THAT(join.find(ours.rows[0]), testing::Pointee(ElementsAre("k")));
  EXPECT_EQ(join.find(ours.rows[1]), nullptr);
  EXPECT_EQ(join.find(ours.rows[2]), nullptr);
}

}  // namespace
}  // namespace pathvg
