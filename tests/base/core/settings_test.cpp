#include "base/core/config.h"
#include "support/files.h"

namespace pathvg {
namespace {

struct Example {
  int epochs = 90;
  double lr_backbone = 1e-5;
  bool flip = true;
  std::string model = "transcp";

  void declare(OptionSet& set) {
    set.add("epochs", &epochs, "").range(1, 100);
    set.add("lr_backbone", &lr_backbone, "");
    set.add("flip", &flip, "");
    set.add("model", &model, "").choices({"transcp", "dense"});
  }
};

TEST(Options, TakeValuesAsPeopleTypeThem) {
  Example example;
  OptionSet(example).assign({{"epochs", 12.0}, {"lr_backbone", " 2e-3"}, {"flip", "False"}, {"model", "Dense"}});
  EXPECT_EQ(OptionSet(example).values(),
            (Json{{"epochs", 12}, {"lr_backbone", 2e-3}, {"flip", false}, {"model", "dense"}}));
}

TEST(Options, RefuseWithTheRule) {
  Example example;
  const auto refusal_of = [&](const char* key, const Json& value) {
    return refusal([&] { OptionSet(example).assign({{key, value}}); });
  };
  EXPECT_THAT(refusal_of("epochs", 1.5), HasSubstr("whole number"));
  EXPECT_THAT(refusal_of("epochs", 101), HasSubstr("at most 100"));
  EXPECT_THAT(refusal_of("lr_backbone", "nan"), HasSubstr("must be a number"));
  EXPECT_THAT(refusal_of("lr_backbone", -1), HasSubstr("at least 0"));
  EXPECT_THAT(refusal_of("model", "yolo"), HasSubstr("one of transcp, dense"));
  EXPECT_THAT(refusal_of("lr_backbon", 1), HasSubstr("did you mean \"lr_backbone\""));
}

TEST(Config, ExtendsItsParentAndSurvivesWindows) {
  const Scratch scratch;
  scratch.write("base.json", R"({"epochs": 3, "flip": false})");
  Example example;
  read_config(
      scratch.write("sub/a.json", "\xEF\xBB\xBF// A comment\r\n{\"extends\": \"../base.json\",\r\n\"epochs\": 4}\r\n"),
      OptionSet(example));
  EXPECT_EQ(example.epochs, 4);
  EXPECT_FALSE(example.flip);
}

TEST(Config, RefusesWhatIsAmbiguousOrTooNew) {
  const Scratch scratch;
  Example example;
  const auto refusal_of = [&](const std::string& text) {
    return refusal([&] { read_config(scratch.write("a.json", text), OptionSet(example)); });
  };
  EXPECT_THAT(refusal_of(R"({"extends": "a.json"})"), HasSubstr("circle"));
  EXPECT_THAT(refusal_of(R"({"epochs": 1, "epochs": 2})"), HasSubstr("twice"));
  EXPECT_THAT(refusal_of(R"({"config_version": 2})"), HasSubstr("upgrade pathvg"));
  EXPECT_THAT(refusal_of(std::string(100, '[') + std::string(100, ']')), HasSubstr("64 levels"));
}

TEST(Options, TakePathsEnumsAndListsOfNumbers) {
  enum class Shape : uint8_t { round, square };
  Shape shape = Shape::round;
  fs::path folder;
  std::vector<double> powers;
  OptionSet set;
  set.add("shape", &shape, {"round", "square"}, "");
  set.add("folder", &folder, "");
  set.add("powers", &powers, "");
  set.assign({{"shape", "Square"}, {"folder", "a/b"}, {"powers", "20X, 2.5"}});
  EXPECT_EQ(shape, Shape::square);
  EXPECT_THAT(powers, ElementsAre(20, 2.5));
  EXPECT_EQ(set.values(), (Json{{"shape", "square"}, {"folder", "a/b"}, {"powers", "20,2.5"}}));
  EXPECT_THAT(refusal([&] { set.assign({{"powers", "20,,40"}}); }), HasSubstr("numbers above 0"));
}

}  // namespace
}  // namespace pathvg
