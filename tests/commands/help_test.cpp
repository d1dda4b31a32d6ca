#include <regex>

#include "commands/commands.h"
#include "commands/train.h"
#include "support/process.h"

namespace pathvg {
namespace {

Words flags_shown(const Words& command) {
  const std::string help = run_well(command).out;
  const std::regex flag(R"(\n {1,12}--(\w+))");
  return {std::sregex_token_iterator(help.begin(), help.end(), flag, 1), std::sregex_token_iterator()};
}

TEST(Help, ShowsAtMostFifteenSettingsAndHelpAllShowsEveryOne) {
  const std::string overview = run_well({"pathvg", "--help"}).out;
  for (const auto& [purpose, commands] : commands::command_groups()) {
    for (const Command& command : commands) {
      SCOPED_TRACE(command.name);
      EXPECT_THAT(overview, AllOf(HasSubstr(purpose), HasSubstr(command.summary)));
      const Words words = Words{"pathvg"} + split(command.name, ' ');
      const Words all = command.settings.options.names();
      const Words everyday = command.everyday.empty() ? all : split(command.everyday, ' ');
      EXPECT_LE(everyday.size(), 15);
      EXPECT_THAT(flags_shown(words + Words{"--help"}), testing::UnorderedElementsAreArray(everyday));
      EXPECT_THAT(flags_shown(words + Words{"--help_all"}), testing::UnorderedElementsAreArray(all));
      for (const std::string& word : split(command.example, ' '))
        EXPECT_TRUE(!word.starts_with("--") || std::ranges::count(everyday, word.substr(2)) > 0) << word;
    }
  }
}

TEST(FormerSettings, CoverAllThatChangeARunAndAreNewerThanTheFirstRelease) {
  Json known = read_json(source_path("tests/formats/v1/run/config.json"));
  known.update(commands::former_train_settings());
  // Its former value is each run's own seed.
  known["holdout_seed"] = 0;
  for (const Declared train = declared<commands::TrainSettings>(); const Option& option : train.options.all())
    EXPECT_TRUE(option.is_incidental() || known.contains(option.name())) << option.name();
}

}  // namespace

}  // namespace pathvg
