#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>

#include "grounding/models/model.h"

namespace pathvg::grounding {

/// A model from another program's file, which holds no config and no vocabulary.
struct ImportedModel {
  ModelOptions options;
  pipeline::InputOptions input;
  std::function<TensorMap()> weights;  ///< Returns the tensors, renamed to our names.
};

/// A saved grounding model. Its tensors are read only when they are used. compat::open_checkpoint opens any kind.
class Checkpoint {
 public:
  /// Opens a checkpoint that pathvg wrote.
  explicit Checkpoint(const fs::path& path);
  Checkpoint(fs::path path, ImportedModel imported) : path_(std::move(path)), imported_(std::move(imported)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool is_imported() const { return imported_.has_value(); }
  /// The settings of the run that made it; an imported model has none.
  [[nodiscard]] Json config() const;
  [[nodiscard]] ModelOptions model_options() const;
  [[nodiscard]] pipeline::InputOptions input_options() const;
  /// An imported model takes `vocabulary` (a vocab.txt) or, if that is empty, that of bert-base-uncased.
  [[nodiscard]] ModelSpec spec(const fs::path& vocabulary = {}) const;

  /// A model of `spec` that holds these weights, on the CPU.
  [[nodiscard]] std::shared_ptr<Model> load(const ModelSpec& spec, at::ScalarType dtype = at::kFloat) const;
  [[nodiscard]] std::shared_ptr<Model> load_for_inference(const LoadOptions& options, at::ScalarType dtype) const;

 private:
  fs::path path_;
  std::optional<ImportedModel> imported_;
  tensors::Safetensors contents_;
};

/// Writes the model alone, without any state of its training.
void write_checkpoint(const fs::path& path, const Model& model, const Json& config);

}  // namespace pathvg::grounding
