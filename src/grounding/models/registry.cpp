#include <map>

#include "grounding/models/dense_softmax.h"
#include "grounding/models/model.h"
#include "grounding/models/pknet.h"
#include "grounding/models/transcp.h"

namespace pathvg::grounding {
namespace {

template <class Kind>
std::shared_ptr<Model> construct(const ModelSpec& spec) {
  return std::make_shared<Kind>(spec);
}

std::shared_ptr<Model> construct_dense(const ModelSpec& spec) {
  return spec.scoring == Scoring::softmax ? construct<SoftmaxDense>(spec) : construct<Dense>(spec);
}

}  // namespace

Registry<ModelKind>& models() {
  static Registry<ModelKind> registry(
      "model", {{"dense", construct_dense, {.has_confidence = true, .takes_any_canvas = true, .levels = 3}},
                {"pknet", construct<PKNet>, {.takes_any_text_layout = false}},
                {"transcp", construct<TransCP>}});
  return registry;
}

std::shared_ptr<Model> make_model(const ModelSpec& spec) {
  spec.check();
  return models().at(spec.options.model).make(spec);
}

}  // namespace pathvg::grounding
