#include <map>

#include "dense.h"
#include "pathvg/grounding/model.h"
#include "pathvg/grounding/transcp.h"
#include "pknet.h"

namespace pathvg {
namespace {

template <class Kind>
std::shared_ptr<Model> construct(const ModelSpec& spec) {
  return std::make_shared<Kind>(spec);
}

const auto& model_registry() {
  static const std::map<std::string, std::shared_ptr<Model> (*)(const ModelSpec&)> registry{
      {"dense", construct<Dense>},
      {"pknet", construct<PKNet>},
      {"transcp", construct<TransCP>},
  };
  return registry;
}

}  // namespace

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const auto& entry : model_registry()) names.push_back(entry.first);
  return names;
}

std::shared_ptr<Model> make_model(const ModelSpec& spec) {
  spec.check();
  return model_registry().at(spec.options.model)(spec);
}

}  // namespace pathvg
