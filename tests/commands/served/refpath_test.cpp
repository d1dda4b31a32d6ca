#include <archive.h>
#include <archive_entry.h>
#include <nlohmann/json.hpp>

#include "base/net/archive.h"
#include "shard_files.h"
#include "support/server.h"

namespace pathvg {
namespace {

/// Each file holds its own name.
std::string zip_of(const Words& names, mode_t type = AE_IFREG) {
  const Scratch scratch;
  archive* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_open_filename(zip, (scratch / "a.zip").c_str());
  for (const std::string& name : names) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), type | 0644);
    archive_entry_set_size(entry.get(), std::ssize(name));
    if (type == AE_IFLNK) archive_entry_set_symlink(entry.get(), "..");
    archive_write_header(zip, entry.get());
    archive_write_data(zip, name.data(), name.size());
  }
  archive_write_free(zip);
  return read_file(scratch / "a.zip");
}

TEST(Archive, PastItsLimitIsRefusedBeforeAnythingIsUnpacked) {
  const Scratch scratch;
  const std::string zip = scratch.write("a.zip", zip_of({"first.log", "second.log"}));
  EXPECT_THAT(refusal([&] { net::unpack_flat(zip, scratch / "out", 12); }), HasSubstr("limit"));
  EXPECT_THAT(names_in(scratch / "out"), IsEmpty());
}

class FetchRefpath : public testing::Test {
 protected:
  /// Two entries a page, whose links name another host, as a mirror's do.
  void list(const httplib::Request& request, httplib::Response& response) const {
    EXPECT_EQ(request.get_param_value("recursive"), "true");
    const size_t first = request.has_param("cursor") ? std::stoul(request.get_param_value("cursor")) : 0;
    Json page = Json::array({{{"type", "directory"}, {"path", "data"}}});
    for (size_t i = first; i < std::min(first + 2, listed.size()); ++i)
      page.push_back({{"type", "file"}, {"path", listed[i]}});
    if (first + 2 < listed.size())
      response.set_header(
          "Link", "<http://hub.invalid/tree?recursive=true&cursor=" + std::to_string(first + 2) + ">; rel=\"next\"");
    response.status = listed.empty() ? 404 : 200;
    response.set_content(page.dump(), "application/json");
  }

  void serve(const httplib::Request& request, httplib::Response& response) {
    if (request.path == "/api/datasets/fengluo/RefPath/tree/main") return list(request, response);
    EXPECT_THAT(request.path, testing::StartsWith("/datasets/fengluo/RefPath/resolve/main/"));
    const bool is_zip = request.path.ends_with("refpath_image.zip");
    const std::string bytes = is_zip ? zip : (request.path.ends_with(".parquet") ? shard : request.path);
    response.set_header("X-Repo-Commit", std::string(40, 'c'));
    response.set_header("ETag", "\"" + sha256_of(is_zip && is_damaged ? "other" : bytes) + "\"");
    const bool downloads_zip = is_zip && request.method == "GET";
    if (downloads_zip) ranges.push_back(request.get_header_value("Range"));
    const bool breaks = downloads_zip && std::exchange(break_off, false);
    response.set_content_provider(bytes.size(), "application/octet-stream",
                                  [bytes, breaks](size_t offset, size_t length, httplib::DataSink& sink) {
                                    sink.write(bytes.data() + offset, breaks ? 100 : length);
                                    return !breaks;
                                  });
  }

  [[nodiscard]] Words fetch() const {
    return {"HF_ENDPOINT=" + hub.address(),
            "HF_HUB_OFFLINE=0",
            "pathvg",
            "fetch",
            "refpath",
            "--output_dir",
            scratch / "set"};
  }

  Scratch scratch;
  std::string zip = zip_of({"refpath_image/a.jpg", "deep/er/b.jpg", "__MACOSX/._a.jpg"});
  std::string shard;
  Words listed{".gitattributes", "README.md", "refpath_image.zip", "testA.jsonl", "testB.jsonl", "train.jsonl"};
  bool break_off = false;
  bool is_damaged = false;
  Words ranges;
  LocalServer hub{[this](const auto& request, auto& response) { serve(request, response); }};
};

TEST_F(FetchRefpath, ResumesUnpacksAndDownloadsOnce) {
  break_off = true;
  run_well(fetch());
  run_well(fetch());
  EXPECT_THAT(ranges, ElementsAre("", "bytes=100-"));
  EXPECT_THAT(names_in(scratch / "set/refpath_image"), ElementsAre("a.jpg", "b.jpg"));
  EXPECT_EQ(read_file(scratch / "set/refpath_image/b.jpg"), "deep/er/b.jpg");
  EXPECT_THAT(read_file(scratch / "set/testB.jsonl"), testing::EndsWith("testB.jsonl"));
}

TEST_F(FetchRefpath, UnpacksNothingThatFailsItsChecksum) {
  is_damaged = true;
  EXPECT_THAT(run(fetch()).err, HasSubstr("does not match its checksum"));
  EXPECT_FALSE(fs::exists(scratch / "set/refpath_image"));
}

TEST_F(FetchRefpath, NeverWritesOutsideItsFolder) {
  for (const std::string& name : Words{"../../out.jpg", "..\\out.jpg", scratch / "out.jpg"}) {
    zip = zip_of({"a.jpg", name});
    EXPECT_THAT(refusal(fetch()), HasSubstr("outside its folder"));
    EXPECT_THAT(names_in(scratch / "set/refpath_image"), IsEmpty());
    fs::remove_all(scratch / "set");
  }
  zip = zip_of({"link"}, AE_IFLNK);
  EXPECT_THAT(refusal(fetch()), HasSubstr("is a link"));
  EXPECT_THAT(names_in(scratch.path()), ElementsAre("set"));
}

TEST_F(FetchRefpath, KeepsASplitThatTheUserChanged) {
  const std::string own = scratch.write("set/train.jsonl", "mine");
  EXPECT_THAT(refusal(fetch()), HasSubstr("differs from the hub's"));
  EXPECT_EQ(read_file(own), "mine");
}

TEST_F(FetchRefpath, TakesSplitsAndSingleImagesFromEveryPage) {
  listed = {"data/train.jsonl", "images/a 1#.jpg", "images/deep/b.png", "notes.pdf", "validation.jsonl"};
  EXPECT_THAT(run_well(fetch()).err, HasSubstr("notes.pdf"));
  EXPECT_THAT(names_in(scratch / "set"),
              ElementsAre(".lock", "SOURCE.txt", "refpath_image", "train.jsonl", "validation.jsonl"));
  EXPECT_THAT(names_in(scratch / "set/refpath_image"), ElementsAre("a 1#.jpg", "b.png"));
  EXPECT_THAT(read_file(scratch / "set/refpath_image/a 1#.jpg"), testing::EndsWith("images/a 1#.jpg"));
}

TEST_F(FetchRefpath, AsksForTheUsualFilesWhereTheServerListsNone) {
  listed.clear();
  run_well(fetch());
  EXPECT_THAT(names_in(scratch / "set/refpath_image"), ElementsAre("a.jpg", "b.jpg"));
}

TEST_F(FetchRefpath, RefusesAListedPathThatLeadsOutside) {
  listed.emplace_back("../../out.jsonl");
  EXPECT_THAT(refusal(fetch()), HasSubstr("outside its folder"));
  EXPECT_THAT(names_in(scratch / "set"), ElementsAre(".lock"));
}

#ifdef PATHVG_WITH_PARQUET
TEST_F(FetchRefpath, UnpacksParquetShardsBesideAnArchive) {
  shard = read_file(write_shard(scratch / "shard", {{.bytes = "pixels", .path = "c.jpg"}}));
  listed.emplace_back("data/train-00000-of-00001.parquet");
  run_well(fetch());
  EXPECT_THAT(names_in(scratch / "set/refpath_image"), ElementsAre("a.jpg", "b.jpg", "c.jpg"));
  EXPECT_EQ(read_file(scratch / "set/refpath_image/c.jpg"), "pixels");
}
#endif

}  // namespace
}  // namespace pathvg
