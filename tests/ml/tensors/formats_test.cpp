#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include "ml/tensors/pth.h"
#include "ml/tensors/safetensors.h"
#include "support/files.h"

namespace pathvg {
namespace {

using namespace std::string_literals;

TEST(Safetensors, KeepsEveryShapeAndType) {
  const Scratch scratch;
  const tensors::Safetensors written{{{"bytes", at::arange(3, at::kByte)},
                                      {"turned", at::arange(6, at::kDouble).view({2, 3}).t()},
                                      {"scalar", at::full({}, 2.5, at::kBFloat16)},
                                      {"empty", at::empty({0, 4})}},
                                     {{"note", "é\n"}}};
  tensors::write_safetensors(scratch / "a", written);
  const tensors::Safetensors read = tensors::read_safetensors(scratch / "a");
  EXPECT_EQ(read.metadata, written.metadata);
  for (const auto& [name, tensor] : written.tensors) EXPECT_TRUE(read.tensors.at(name).equal(tensor)) << name;
}

TEST(Safetensors, RefusesEveryTruncation) {
  const Scratch scratch;
  tensors::write_safetensors(scratch / "whole", {{{"a", at::arange(4)}}, {}});
  const std::string bytes = read_file(scratch / "whole");
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT(refusal([&] { tensors::read_safetensors(scratch.write("cut", bytes.substr(0, size))); }),
                HasSubstr("cut: "))
        << size;
  }
}

TEST(Safetensors, RefusesSizesThatLie) {
  const Scratch scratch;
  const auto refusal_of = [&](const std::string& tensor) {
    const std::string header = R"({"a":{"dtype":"U8",)" + tensor + "}}";
    return refusal([&] {
      tensors::read_safetensors(
          scratch.write("a", static_cast<char>(header.size()) + std::string(7, '\0') + header + "1234"));
    });
  };
  EXPECT_EQ(refusal_of(R"("shape":[4],"data_offsets":[0,4])"), "accepted");
  EXPECT_THAT(refusal_of(R"("shape":[5],"data_offsets":[0,4])"), HasSubstr("needs 5 bytes"));
  EXPECT_THAT(refusal_of(R"("shape":[3],"data_offsets":[1,4])"), HasSubstr("gap"));
  EXPECT_THAT(refusal_of(R"("shape":[4294967296,4294967296],"data_offsets":[0,0])"), HasSubstr("overflows"));
}

TEST(Pickle, RecordsACallWithoutMakingIt) {
  const std::string bytes =
      "\x80\x02"
      "cbuiltins\nprint\nX\x02\0\0\0hi\x85R."s;
  std::string_view rest = bytes;
  const tensors::Pickle pickle(rest);
  EXPECT_EQ(pickle.root().kind, tensors::PickleValue::Kind::call);
  EXPECT_EQ(pickle.root().text, "builtins\nprint");
  EXPECT_EQ(pickle.root().items.at(0)->text, "hi");
}

TEST(Pickle, RefusesEveryTruncation) {
  const std::string bytes = "\x80\x02]q\0(K\x01X\x01\0\0\0xh\0e."s;
  for (size_t size = 0; size <= bytes.size(); ++size) {
    std::string_view start = std::string_view(bytes).substr(0, size);
    EXPECT_THAT(refusal([&] { const tensors::Pickle pickle(start); }),
                HasSubstr(size < bytes.size() ? "truncated" : "accepted"));
  }
}

}  // namespace
}  // namespace pathvg
