#ifdef PATHVG_WITH_PARQUET
#include <nlohmann/json.hpp>

#include "shard_files.h"
#include "support/files.h"
#include "support/process.h"

namespace pathvg {
namespace {

class ImportShards : public testing::Test {
 protected:
  [[nodiscard]] Words import() const {
    return {"pathvg", "import", "--parquet", scratch / "shards", "--output_dir", scratch / "deep/set"};
  }

  void shard(const std::string& name, const std::vector<ShardRow>& rows) const {
    write_shard(scratch / ("shards/" + name + ".parquet"), rows);
  }

  Scratch scratch;
};

TEST_F(ImportShards, BoxesInAColumnOfAnotherKindAreNotDropped) {
  write_shard(scratch / "shards/train.parquet", {{"pixels", "a.jpg", "Gland"}}, "bboxes");
  EXPECT_THAT(refusal(import()), HasSubstr("its column bboxes"));
}

TEST_F(ImportShards, WritesEachImageOnceUnderItsBaseNameAndKeepsTheUsersSplits) {
  const std::string own = scratch.write("deep/set/train.jsonl", "mine");
  shard("train-0",
        {{"A", "a.jpg"}, {"A", "a.jpg"}, {"B", "../../b.jpg"}, {"C", scratch / "c.jpg"}, {"D", "..\\d.jpg"}});
  for (int round = 0; round < 2; ++round) EXPECT_THAT(run_well(import()).out, HasSubstr("4 images"));
  EXPECT_THAT(names_in(scratch / "deep/set/images"), ElementsAre("a.jpg", "b.jpg", "c.jpg", "d.jpg"));
  EXPECT_EQ(read_file(scratch / "deep/set/images/d.jpg"), "D");
  EXPECT_THAT(names_in(scratch / "deep"), ElementsAre("set"));
  EXPECT_THAT(names_in(scratch.path()), ElementsAre("deep", "shards"));
  EXPECT_EQ(read_file(own), "mine");
}

TEST_F(ImportShards, RowsInTheShardsBecomeSplitsThatPointAtTheirOwnImages) {
  shard("data/train-00000-of-00001", {{"A", "0.jpg", "Gland"}, {"B", "", "Vessel"}});
  shard("validation/0000", {{"C", "0.jpg", "Fat"}});
  run_well(import());
  std::string contents;
  for (const char* split : {"train", "val"}) {
    for (const Json& row : read_rows(scratch / ("deep/set/" + std::string(split) + ".jsonl"))) {
      EXPECT_EQ(row["bbox"], (Json{1, 2, 30.5, 40}));
      contents += read_file(scratch / ("deep/set/" + row["image"].get<std::string>())) +
                  row["expression"][0].get<std::string>();
    }
  }
  EXPECT_EQ(contents, "AGlandBVesselCFat");
}

TEST_F(ImportShards, RefusesWhatItCannotUnpackByFileAndRow) {
  const auto refusal_of = [&](const ShardRow& row) {
    shard("a", {{"A", "a.jpg"}, row});
    return refusal(import());
  };
  EXPECT_THAT(refusal_of({"other", "x/a.jpg"}), AllOf(HasSubstr("a.parquet: row 2"), HasSubstr("other contents")));
  EXPECT_EQ(read_file(scratch / "deep/set/images/a.jpg"), "A");
  EXPECT_THAT(refusal_of({"", "b.jpg"}), HasSubstr("only the path"));
  EXPECT_THAT(refusal_of({"B", ""}), HasSubstr("has no path"));
  EXPECT_THAT(refusal_of({"B", "x/.."}), HasSubstr("no name for an image"));
  fs::resize_file(scratch / "shards/a.parquet", 200);
  EXPECT_THAT(refusal(import()), HasSubstr("a.parquet: cannot be read as a parquet file"));
}

}  // namespace
}  // namespace pathvg
#endif
