#include "grounding/compat/python_config.h"

#include "support/files.h"

namespace pathvg {
namespace {

std::string python_refusal(const std::string& text) {
  return refusal([&] { compat::parse_python_config(text); });
}

TEST(PythonConfig, ReadsLiteralsAsPythonDoes) {
  const Json config = compat::parse_python_config(R"('''A docstring.'''
lr = 1e-4; epochs = 1_000  # a note
path = r'a\b' "c\td"
sizes = (1, -2.5,
         [True, None], (3), (4,))
model = dict(a=dict(b='#'), c={'d': False},)
lr = .5)");
  EXPECT_EQ(config, Json::parse(R"({"lr": 0.5, "epochs": 1000, "path": "a\\bc\td",
    "sizes": [1, -2.5, [true, null], 3, [4]], "model": {"a": {"b": "#"}, "c": {"d": false}}})"));
}

TEST(PythonConfig, LineEndsAndAByteOrderMarkChangeNothing) {
  for (const char* text : {"\xEF\xBB\xBF"
                           "a = [1,\r\n2]\r\n\r\nb = 'é'\r\n",
                           "a = [1,\r2]\rb = \\\r'é'"})
    EXPECT_EQ(compat::parse_python_config(text), (Json{{"a", {1, 2}}, {"b", "é"}}));
}

TEST(PythonConfig, RefusesCodeWithItsLine) {
  for (const std::string code : {"import os", "b = open('x')", "b = 1 + 2", "b = a", "b = f'{a}'", "a.b = 1"})
    EXPECT_THAT(python_refusal("a = 1\n" + code), AllOf(HasSubstr("line 2"), HasSubstr("never run"))) << code;
  EXPECT_THAT(python_refusal("a = 'open"), HasSubstr("no closing quote"));
  EXPECT_THAT(python_refusal("a = " + std::string(100'000, '[')), HasSubstr("64 levels"));
}

}  // namespace
}  // namespace pathvg
