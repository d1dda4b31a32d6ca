#pragma once

#include <nlohmann/json.hpp>

#include <memory>
#include <string>

#include "pathvg/tensors/safetensors.h"
#include "pathvg/grounding/model.h"
#include "pathvg/compat/released_file.h"

namespace pathvg {

/// A saved model, ours or the released code's. Its tensors are read only when they are used.
class Checkpoint {
 public:
  explicit Checkpoint(const fs::path& path);

  /// A .pth file of the released code: a transcp with no config and no vocabulary, and at most its arguments.
  [[nodiscard]] bool is_released() const { return released_; }

  /// The settings of the run that made it; none in a released file.
  [[nodiscard]] Json config() const;
  [[nodiscard]] ModelOptions model_options() const;
  [[nodiscard]] InputOptions input_options() const;

  /// A released file takes `vocabulary` (a vocab.txt), or if that is empty, bert-base-uncased's.
  [[nodiscard]] ModelSpec spec(const std::string& vocabulary = "") const;
  /// A model of `spec` that holds these weights, on the CPU.
  [[nodiscard]] std::shared_ptr<Model> load(const ModelSpec& spec, at::ScalarType dtype = at::kFloat) const;
  [[nodiscard]] std::shared_ptr<Model> load_for_inference(const LoadOptions& options, at::ScalarType dtype) const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const Safetensors& contents() const { return contents_; }

 private:
  fs::path path_;
  bool released_;
  ReleasedSettings released_settings_;
  Safetensors contents_;
};

/// A model as a checkpoint's contents. The tensors are the model's own.
Safetensors checkpoint_contents(const Model& model, const Json& config);

}  // namespace pathvg
