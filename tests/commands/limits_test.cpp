// Each input claims or holds far more than the program is allowed to allocate.
#include <fstream>

#include "support/process.h"

namespace pathvg {
namespace {

using namespace std::string_literals;

class Limits : public testing::Test {
 protected:
  static std::string capped_refusal(const Words& command) {
    return refusal(Words{"OMP_NUM_THREADS=1", "prlimit", "--data=600000000"} + command);
  }

  [[nodiscard]] std::string split_refusal(const std::string& file) const {
    return capped_refusal({"jsonl2pth", "--input_jsonl", file, "--output_pth", scratch / "out.pth"});
  }

  [[nodiscard]] std::string weights_refusal(const std::string& file) const {
    return capped_refusal({"pathvg", "export", "--checkpoint", file, "--output", scratch / "out.safetensors"});
  }

  /// Goes on with zeros, which take no room on the disk.
  [[nodiscard]] std::string long_file(const std::string& name, const std::string& start, uintmax_t size) const {
    fs::resize_file(scratch.write(name, start), size);
    return scratch / name;
  }

  Scratch scratch;
};

TEST_F(Limits, OfJsonl) {
  EXPECT_THAT(split_refusal(long_file("a.jsonl", "{\"image\": \"", 2'000'000'000)), HasSubstr("1 MiB"));
  EXPECT_THAT(split_refusal(scratch.write("b.jsonl", "{\"a\":" + std::string(1'000'000, '['))), HasSubstr("64"));
  std::ofstream rows(scratch / "c.jsonl");
  for (size_t row = 0; row <= max_rows; ++row) rows << "{}\n";
  rows.close();
  EXPECT_THAT(split_refusal(scratch / "c.jsonl"), HasSubstr("10 million rows"));
}

TEST_F(Limits, OfAnImage) {
  const std::string png =
      "\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\xff\0\0\0\xff\0\x08\x02\0\0\0crc!\0\0\0\0IEND\xae\x42\x60\x82"s;
  EXPECT_THAT(capped_refusal({"pathvg", "predict", "--checkpoint", source_path("tests/formats/v1/dense.safetensors"),
                              "--image", scratch.write("a.png", png), "--text", "Gland", "--device", "cpu"}),
              HasSubstr("200 megapixels"));
}

TEST_F(Limits, OfWeights) {
  EXPECT_THAT(weights_refusal(long_file("a", "\0\0\0\x08\0\0\0\0{"s, 200'000'000)), HasSubstr("100 MB"));
  const std::string header = R"({"a":{"dtype":"U8","shape":[9000000000],"data_offsets":[0,9000000000]}})";
  EXPECT_THAT(weights_refusal(scratch.write("b", static_cast<char>(header.size()) + std::string(7, '\0') + header)),
              HasSubstr("truncated"));
  const std::string magic = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.";
  EXPECT_THAT(weights_refusal(scratch.write("c.pth", magic + "\x80\x02X\xff\xff\xff\xffshort")),
              HasSubstr("truncated"));
}

}  // namespace
}  // namespace pathvg
