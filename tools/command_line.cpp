#include "command_line.h"

#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <map>

#include "base/core/fail.h"
#include "base/core/failure.h"
#include "base/core/log.h"
#include "base/core/signals.h"
#include "base/core/strings.h"
#include "pathvg/core/version.h"

namespace pathvg {
namespace {

std::string default_of(const Option& option) {
  const Json value = option.value();
  if (option.is_list()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string full_name(const Program& program, const Command& command) {
  return command.name == program.name ? command.name : program.name + " " + command.name;
}

std::string help_footer(const Program& program, const Command& command, bool shows_all) {
  std::string text = fmt::format("Example: {} {}", full_name(program, command), command.example);
  if (!shows_all && !command.everyday.empty())
    text += fmt::format("\n\n--help_all shows all {} settings.", command.settings.options.all().size());
  if (shows_all && !command.unlisted.empty())
    text += fmt::format("\n\nThese flags of the released Python code are accepted too: --{}",
                        fmt::join(command.unlisted, ", --"));
  return text;
}

/// CLI11 hides the flags of a group without a name.
std::string help_group(const Option& option, const Command& command, bool shows_all) {
  if (shows_all || command.everyday.empty()) return option.group();
  return std::ranges::count(split(command.everyday, ' '), option.name()) > 0 ? "Everyday settings" : "";
}

void add_flags(CLI::App& app, const Command& command, bool shows_all, Json& flags) {
  for (const std::string& name : command.unlisted) {
    const auto note = [&flags, name](const std::vector<std::string>& words) { flags[name] = words; };
    app.add_option_function<std::vector<std::string>>("--" + name, note)
        ->group("")
        ->expected(0, 16)
        ->default_str("true");
  }
  for (const Option& option : command.settings.options.all()) {
    const auto note = [&flags, &option](const std::string& value) {
      if (!option.is_list() && flags.contains(option.name()) && flags[option.name()] != value)
        log_warning("--{} takes one value, so {} is used and {} is not", option.name(), without_credentials(value),
                    without_credentials(flags[option.name()].get<std::string>()));
      (option.is_list() ? flags[option.name()].emplace_back() : flags[option.name()]) = value;
    };
    const std::string help =
        default_of(option).empty() ? option.help() : fmt::format("{} [{}]", option.help(), default_of(option));
    const std::string names = "--" + option.name() + (option.is_positional() ? "," + option.name() : "");
    if (option.is_positional() && option.is_list()) {
      const auto note_all = [&flags, &option](const std::vector<std::string>& values) {
        flags[option.name()] = values;
      };
      app.add_option_function<std::vector<std::string>>(names, note_all, help)
          ->group(help_group(option, command, shows_all))
          ->type_name("");
      continue;
    }
    CLI::Option* flag = app.add_option_function<std::string>(names, note, help);
    flag->group(help_group(option, command, shows_all))
        ->type_name("")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (!option.is_switch()) flag->trigger_on_parse();
    if (option.is_switch()) flag->expected(0, 1)->default_str("true")->option_text("[true|false]");
    // In "info --json run", the word after the switch is not its value.
    if (option.is_switch() && std::ranges::any_of(command.settings.options.all(), &Option::is_positional)) {
      app.validate_optional_arguments();
      flag->check(CLI::IsMember({"true", "false", "1", "0"}, CLI::ignore_case));
    }
  }
}

/// Makes the subcommands that the name's words need.
CLI::App& app_for(CLI::App& root, const Command& command) {
  CLI::App* app = &root;
  for (const std::string& word : split(command.name == root.get_name() ? "" : command.name, ' ')) {
    app->require_subcommand(0, 1);
    CLI::App* shared = app->get_subcommand_no_throw(word);
    if (shared != nullptr) shared->description(fmt::format("{}; or: {}", shared->get_description(), command.summary));
    app = shared != nullptr ? shared : app->add_subcommand(word, command.summary);
  }
  return *app;
}

void refuse_extras(const std::vector<std::string>& extras, const Command& command) {
  if (extras.empty()) return;
  const std::string word = extras[0].substr(0, extras[0].find('='));
  if (!word.starts_with('-'))
    refuse("unexpected argument \"{}\"; every value follows a flag, and one with spaces needs quotes", word);
  const auto meant =
      close_match(word.substr(std::min(word.find_first_not_of('-'), word.size())), command.settings.options.names());
  refuse("unknown flag {}; {}", word, meant ? fmt::format("did you mean --{}?", *meant) : "--help_all lists the flags");
}

std::string list_of_commands(const Program& program) {
  std::string text = fmt::format("{}\n\nusage: {} COMMAND [--help | --help_all]\n", program.summary, program.name);
  for (const auto& [purpose, commands] : program.groups) {
    text += fmt::format("\n{}:\n", purpose);
    for (const Command& command : commands) text += fmt::format("  {:<15}{}\n", command.name, command.summary);
  }
  return text + "\n--version gives the release, and --help_markdown every setting as Markdown.";
}

/// A group of settings that several commands share is listed under the first, and the others point there.
std::string settings_reference(const Program& program, const std::vector<Command>& commands) {
  std::string page;
  std::map<std::string, std::string> first_with_rows;
  for (const Command& command : commands) {
    const std::string name = full_name(program, command);
    page += fmt::format("\n## {}\n\n{}.\n\n| Setting | Default | Meaning |\n|---|---|---|\n", name, command.summary);
    std::vector<std::pair<std::string, std::string>> groups;
    for (const Option& option : command.settings.options.all()) {
      if (groups.empty() || groups.back().first != option.group()) groups.emplace_back(option.group(), "");
      groups.back().second += fmt::format("| `{}` | {} | {} |\n", option.name(), default_of(option), option.help());
    }
    for (const auto& [group, rows] : groups) {
      const auto [first, is_new] = first_with_rows.try_emplace(rows, name);
      if (!is_new) page += fmt::format("| **{}** | | As in `{}` |\n", group, first->second);
      if (is_new) page += group == "Options" ? rows : fmt::format("| **{}** | | |\n{}", group, rows);
    }
  }
  return page;
}

int dispatch(const Program& program, int argc, char** argv) {
  std::vector<Command> commands;
  for (const CommandGroup& group : program.groups) std::ranges::copy(group.commands, std::back_inserter(commands));
  CLI::App root(program.summary, program.name);
  root.allow_extras();
  root.set_help_flag("-h,--help,--help_all", "Show the everyday settings, or all");
  root.set_version_flag("--version", fmt::format("{} {}", program.name, version()));
  root.add_flag_callback(
      "--help_markdown", [&] { throw CLI::CallForVersion(settings_reference(program, commands), 0); },
      "Print every setting as a Markdown table");
  const bool shows_all = std::count(argv, argv + argc, std::string_view("--help_all")) > 0;
  Json flags = Json::object();
  std::vector<CLI::App*> apps;
  std::vector<std::string> names;
  for (const Command& command : commands) {
    add_flags(*apps.emplace_back(&app_for(root, command)), command, shows_all, flags);
    names.push_back(command.name);
  }
  try {
    root.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    const auto asked = std::ranges::find_if(apps, &CLI::App::parsed) - apps.begin();
    fmt::print("{}\n", asked == std::ssize(apps)
                           ? list_of_commands(program)
                           : root.help() + "\n" + help_footer(program, commands[asked], shows_all));
    return 0;
  } catch (const CLI::Success& request) {
    return root.exit(request);
  } catch (const CLI::ParseError& error) {
    refuse("{}; see --help", error.what());
  }
  for (size_t index = 0; index < apps.size(); ++index) {
    if (!apps[index]->parsed()) continue;
    refuse_extras(root.remaining(true), commands[index]);
    commands[index].run({.flags = flags, .is_program = true});
    return 0;
  }
  if (argc > 1) refuse("unknown or incomplete command \"{}\"; the commands are {}", argv[1], fmt::join(names, ", "));
  fmt::print(stderr, "{}\n", list_of_commands(program));
  return 2;
}

/// A closed stream's number would go to the next file that is opened, which would then get what is printed. The
/// stand-in is open for reading only, so printing to it still fails.
void occupy_closed_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int run_program(const Program& program, int argc, char** argv) {
  occupy_closed_streams();
  exit_on_stop_signals();
  // A file past its size limit, or a closed pipe (Ctrl-C ends `tee` too), must not end a run before it saves.
  for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
  try {
    const int status = dispatch(program, argc, argv);
    flush_standard_output();
    return status;
  } catch (const std::exception& error) {
    return Failure::of(error).report();
  }
}

}  // namespace pathvg
