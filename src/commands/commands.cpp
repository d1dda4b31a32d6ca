#include "commands/commands.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "ml/dist/launch.h"

namespace pathvg {

Json Call::show(bool as_json, Json result, const std::string& text) const {
  print("{}", as_json ? json_line(result) : text);
  return result;
}

void Call::refuse_errors(const std::vector<std::string>& errors, const std::string& what_failed) const {
  if (!is_program || errors.empty()) return;
  std::fflush(stdout);
  refuse("{} {}:{}", errors.size(), what_failed, list_some(errors));
}

Json Call::on_ranks(const dist::DistOptions& options, const std::function<Json(const dist::Group&)>& work) const {
  // Ranks are forked from a process that has started no thread, which cannot be said of a Python interpreter.
  if (!is_program && (options.nproc_per_node > 1 || options.nnodes > 1))
    refuse(
        "a Python call works in one process; run the pathvg program for several, or set nproc_per_node=1 and nnodes=1");
  if (!is_program) return work({});
  dist::run_ranks(options, work);
  return {};
}

namespace commands {

std::vector<CommandGroup> command_groups() {
  return {{"Find and count things in slides and images",
           {search_command(), predict_command(), review_command(), teach_command(), score_command()}},
          {"Make a data set",
           {import_command(), check_command(), viewing_command(), knowledge_command(), synth_command(),
            fetch_refpath_command()}},
          {"Train and judge a model",
           {train_command(), eval_command(), compare_command(), info_command(), export_command(),
            fetch_weights_command(), bench_command()}},
          {"Describe whole slides", {embed_command(), report_train_command(), report_write_command(), ask_command()}}};
}

Command command_named(const std::string& name) {
  if (name == "jsonl2pth") return jsonl2pth_command();
  for (const CommandGroup& group : command_groups()) {
    if (const auto found = std::ranges::find(group.commands, name, &Command::name); found != group.commands.end())
      return *found;
  }
  fail("there is no command {}", name);
}

}  // namespace commands
}  // namespace pathvg
