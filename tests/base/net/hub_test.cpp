#include "support/server.h"

namespace pathvg {
namespace {

/// A hub that redirects to a second server for the file, as the real one does.
class Hub : public testing::Test {
 protected:
  void serve_file(const httplib::Request& request, httplib::Response& response) {
    ranges.push_back(request.get_header_value("Range"));
    token_left_the_hub = token_left_the_hub || request.has_header("Authorization");
    if (!pause_asked.empty()) {
      response.status = 429;
      response.set_header("Retry-After", std::exchange(pause_asked, ""));
      return;
    }
    const bool breaks = std::exchange(break_off, false);
    response.set_content_provider(weights.size(), "application/octet-stream",
                                  [this, breaks](size_t offset, size_t length, httplib::DataSink& sink) {
                                    sink.write(weights.data() + offset, breaks ? 1000 : length);
                                    return !breaks;
                                  });
  }

  void describe_file(const httplib::Request& request, httplib::Response& response) {
    token = request.get_header_value("Authorization");
    asked.push_back(request.target);
    if (!error_code.empty()) {
      response.status = error_code == "GatedRepo" ? 401 : 404;
      response.set_header("X-Error-Code", error_code);
      return;
    }
    if (!statuses.empty()) {
      response.status = statuses.back();
      statuses.pop_back();
      return;
    }
    response.set_header("X-Repo-Commit", commit);
    response.set_header("X-Linked-Etag", "\"" + checksum + "\"");
    response.set_header("X-Linked-Size", std::to_string(weights.size()));
    response.set_redirect(files.address() + "/blob");
  }

  [[nodiscard]] Words fetch(const std::string& offline = "0") const {
    return {"HF_ENDPOINT=" + hub.address(),
            "HF_HUB_CACHE=" + cache.path(),
            "HF_TOKEN=secret",
            "HF_HUB_OFFLINE=" + offline,
            "pathvg",
            "fetch",
            "weights",
            "--load_weights_path",
            "lab/net",
            "--text_encoder",
            "none"};
  }

  Scratch cache;
  std::string weights = std::string(3000, 'a') + std::string(3000, 'b');
  std::string checksum = sha256_of(weights);
  std::string commit = std::string(40, 'c');
  std::string snapshot = cache / ("models--lab--net/snapshots/" + commit + "/model.safetensors");
  std::vector<int> statuses;  // The hub gives these, from the last on, before it answers.
  std::string pause_asked;    // If it is set, the file server first answers that it is busy.
  std::string error_code;     // If it is set, the hub refuses every request with it.
  Words asked;
  bool break_off = false;
  Words ranges;
  std::string token;
  bool token_left_the_hub = false;
  LocalServer files{[this](const auto& request, auto& response) { serve_file(request, response); }};
  LocalServer hub{[this](const auto& request, auto& response) { describe_file(request, response); }};
};

TEST_F(Hub, FillsTheStandardCacheOnceAndThenWorksOffline) {
  EXPECT_THAT(refusal(fetch("1")), HasSubstr("pathvg fetch weights"));
  for (const char* offline : {"0", "0", "1"}) EXPECT_EQ(run_well(fetch(offline)).out, snapshot + "\n");
  EXPECT_EQ(read_file(snapshot), weights);
  EXPECT_EQ(read_file(cache / "models--lab--net/refs/main"), commit);
  EXPECT_EQ(ranges.size(), 1);
  EXPECT_EQ(token, "Bearer secret");
  EXPECT_FALSE(token_left_the_hub);
}

TEST_F(Hub, FetchesAPinnedRevisionAndKeepsItApartFromMain) {
  const auto pinned = [&](const std::string& revision, const char* offline = "0") {
    return fetch(offline) + Words{"--load_weights_path", "lab/net@" + revision};
  };
  for (const char* offline : {"0", "1"}) EXPECT_EQ(run_well(pinned("refs/pr/1", offline)).out, snapshot + "\n");
  EXPECT_THAT(asked, AllOf(Not(IsEmpty()), testing::Each("/lab/net/resolve/refs%2Fpr%2F1/model.safetensors")));
  asked.clear();
  EXPECT_THAT(refusal(fetch("1")), HasSubstr("is not in the cache"));
  // A commit that is in the cache needs no request.
  EXPECT_EQ(run_well(pinned(commit)).out, snapshot + "\n");
  EXPECT_THAT(asked, IsEmpty());
  EXPECT_THAT(refusal(pinned(std::string(40, 'd'))), HasSubstr("not with the pinned"));
  EXPECT_THAT(refusal(pinned("a/../../b")), HasSubstr("not a hub id"));
  error_code = "RevisionNotFound";
  EXPECT_THAT(refusal(pinned("v9")), HasSubstr("no branch, tag or commit called v9"));
}

TEST_F(Hub, SaysHowToGetAccessToAGatedEncoder) {
  error_code = "GatedRepo";
  EXPECT_THAT(refusal(fetch() + Words{"--backbone", "lab/UNI"}),
              AllOf(HasSubstr("ask for access at " + hub.address() + "/lab/UNI"), HasSubstr("HF_TOKEN")));
  EXPECT_EQ(token, "Bearer secret");
}

TEST_F(Hub, FindsAGatedModelsCachedBinFileWithoutAToken) {
  cache.write("models--lab--net/refs/main", commit);
  const std::string file = cache.write("models--lab--net/snapshots/" + commit + "/pytorch_model.bin", weights);
  error_code = "GatedRepo";
  EXPECT_EQ(run_well(fetch()).out, file + "\n");
}

TEST_F(Hub, ResumesABrokenDownload) {
  break_off = true;
  run_well(fetch());
  EXPECT_THAT(ranges, ElementsAre("", "bytes=1000-"));
  EXPECT_EQ(read_file(snapshot), weights);
}

TEST_F(Hub, ADownloadWaitsAsLongAsItIsAskedToUnlessThatIsHours) {
  pause_asked = "7200";
  EXPECT_THAT(run(fetch()).err, HasSubstr("a pause of 7200 s"));
  EXPECT_FALSE(fs::exists(snapshot));
  pause_asked = "2";
  EXPECT_THAT(run_well(fetch()).err, HasSubstr("trying again in 2 s"));
  EXPECT_EQ(read_file(snapshot), weights);
}

TEST_F(Hub, KeepsNothingThatFailsItsChecksum) {
  weights[5] = 'x';
  EXPECT_THAT(run(fetch()).err, HasSubstr("does not match its checksum"));
  EXPECT_THAT(names_in(cache / "models--lab--net/blobs"), IsEmpty());
}

TEST_F(Hub, MakesNoPathOfAMalformedCommit) {
  commit = "../../elsewhere";
  EXPECT_THAT(refusal(fetch()), HasSubstr("no valid commit"));
  EXPECT_THAT(names_in(cache.path()), IsEmpty());
}

TEST_F(Hub, WaitsOutABusyHubAndLetsNoRefusalHideTheCache) {
  statuses = {408, 429};
  run_well(fetch());
  for (const int status : {401, 403, 404, 503}) {
    statuses = {status};
    EXPECT_EQ(run_well(fetch()).out, snapshot + "\n") << status;
  }
  EXPECT_FALSE(fs::exists(cache / "models--lab--net/.no_exist"));
}

TEST_F(Hub, NamesARefusedTokenWhenTheCacheLacksAFile) {
  cache.write("models--lab--net/refs/main", commit);
  statuses = {401, 401};
  EXPECT_THAT(run(fetch()).err, AllOf(HasSubstr("HTTP 401"), HasSubstr("HF_TOKEN")));
}

TEST_F(Hub, FindsOfflineAModelThatHasOnlyABinFile) {
  cache.write("models--lab--net/refs/main", commit);
  const std::string file = cache.write("models--lab--net/snapshots/" + commit + "/pytorch_model.bin", weights);
  EXPECT_EQ(run_well(fetch("1")).out, file + "\n");
}

TEST_F(Hub, ExpandsTheHomeFolderAndReadsTheTokensPath) {
  cache.write("my token", "from-file\n");
  Words command = fetch();
  command[1] = "HF_HUB_CACHE=~";
  command[2] = "HF_TOKEN=";
  EXPECT_EQ(run_well(Words{"HOME=" + cache.path(), "HF_TOKEN_PATH=~/my token"} + command).out, snapshot + "\n");
  EXPECT_EQ(token, "Bearer from-file");
}

}  // namespace
}  // namespace pathvg
