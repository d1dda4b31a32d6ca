#include "commands/commands.h"

#include <nanobind/stl/string.h>
#include <nlohmann/json.hpp>

#include "bindings.h"
#include "observers.h"

namespace pathvg::python {
namespace {

/// Lists each setting's name, kind, default and help, from which Python makes its signatures and docstrings.
std::string describe_options(const std::string& name) {
  constexpr std::array kinds{"switch", "integer", "number", "text", "path", "numbers", "texts", "text"};
  static_assert(kinds.size() == std::variant_size_v<Option::Field>);
  Json list = Json::array();
  for (const Command command = commands::command_named(name); const Option& option : command.settings.options.all())
    list.push_back({{"name", option.name()},
                    {"kind", kinds.at(option.field().index())},
                    {"default", option.value()},
                    {"help", option.help()}});
  return list.dump();
}

/// Settings come in as a JSON object, and the result goes out as JSON.
std::string run_command(const std::string& name, const std::string& flags, CommandObserver& observer) {
  const ObserverScope observing(observer);
  return json_line(commands::command_named(name).run({parse_json(flags)}));
}

}  // namespace

void bind_commands(nb::module_& module) {
  module.def("run", run_command, nb::call_guard<nb::gil_scoped_release>());
  module.def("options", describe_options);
}

}  // namespace pathvg::python
