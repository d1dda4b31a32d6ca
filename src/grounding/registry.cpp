#include <map>

#include "dense.h"
#include "pathvg/grounding/model.h"
#include "pathvg/grounding/transcp.h"
#include "pknet.h"

namespace pathvg::grounding {
namespace {

template <class Kind>
std::shared_ptr<Model> construct(const ModelSpec& spec) {
  return std::make_shared<Kind>(spec);
}

}  // namespace

Registry<ModelKind>& models() {
  static Registry<ModelKind> registry("model",
                                      {{"dense", construct<Dense>, {.has_confidence = true, .takes_any_canvas = true}},
                                       {"pknet", construct<PKNet>},
                                       {"transcp", construct<TransCP>}});
  return registry;
}

std::shared_ptr<Model> make_model(const ModelSpec& spec) {
  spec.check();
  return models().at(spec.options.model).make(spec);
}

}  // namespace pathvg::grounding
