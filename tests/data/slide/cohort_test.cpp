#include "data/slide/cohort.h"

#include "base/output/output_folder.h"
#include "support/files.h"

namespace pathvg::slide {
namespace {

std::vector<std::string> listed_names(const std::vector<fs::path>& sources) {
  std::vector<std::string> names;
  for (const ListedSlide& slide : list_slides(sources)) names.push_back(slide.name);
  return names;
}

TEST(Cohort, ListsNestedFoldersUnderDistinctNamesAndSkipsItsOwnResults) {
  const Scratch scratch;
  for (const char* file : {"p1/he.svs", "p2/he.svs", "p2/other.NDPI", "notes.txt", "p2/tissue.jpg"})
    scratch.write(file, "x");
  OutputFolder results(scratch / "found/he", {"search"});
  for (const char* file : {"tissue.jpg", "crops/region_01.jpg"}) write_file(results.staging() / file, "x");
  results.commit();
  EXPECT_THAT(listed_names({scratch.path(), scratch / "p1/he.svs"}),
              ElementsAre("p1_he.svs", "p2_he.svs", "other", "tissue"));
}

TEST(Cohort, ReadsAManifestAsASpreadsheetSavesIt) {
  const Scratch scratch;
  const std::vector<ListedSlide> slides =
      list_slides({scratch.write("list.CSV",
                                 "\xEF\xBB\xBF"
                                 "Case;Slide;MPP;Region\r\n1;a b.svs;0,25;a.geojson\r\n\r\n2;b.svs;;\r\n")});
  ASSERT_EQ(slides.size(), 2);
  EXPECT_EQ(slides[0].path, scratch / "a b.svs");
  EXPECT_EQ(slides[0].mpp, 0.25);
  EXPECT_EQ(slides[0].region, scratch / "a.geojson");
  EXPECT_EQ(slides[1].mpp, 0);
  EXPECT_THAT(refusal([&] { list_slides({scratch.write("bad.csv", "a.svs\nb.svs\n")}); }), HasSubstr("column slide"));
}

}  // namespace
}  // namespace pathvg::slide
