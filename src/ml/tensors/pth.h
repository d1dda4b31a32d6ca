#pragma once

#include <memory>

#include "base/core/files.h"
#include "ml/tensors/pickle.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::tensors {

/// A file that torch.save wrote, in its zip format or the older one, read without running any code.
class PthFile {
 public:
  explicit PthFile(const fs::path& path);

  [[nodiscard]] const PickleValue& root() const { return pickle_->root(); }

  /// The tensors of a state dict, which is the root or its "model" or "state_dict".
  [[nodiscard]] TensorMap state_dict() const;

 private:
  struct Extent {
    size_t offset = 0;
    size_t size = 0;
  };

  void open_zip();
  void open_legacy();
  [[nodiscard]] Tensor rebuild_tensor(const PickleValue& call) const;

  fs::path path_;
  Tensor file_;
  std::string pickle_bytes_;
  std::unique_ptr<Pickle> pickle_;
  std::map<std::string, Extent, std::less<>> storages_;
};

/// Whether the file starts as torch.save's files do.
bool is_pth_file(const fs::path& path);

/// The tensors of a safetensors or .pth file.
TensorMap read_weights(const fs::path& path);

/// Atomically writes plain data and CPU tensors as torch.save would, in a form that torch.load(weights_only=True)
/// accepts.
void write_pth(const fs::path& path, const c10::IValue& value);
/// The bytes that write_pth writes.
std::string pth_bytes(const c10::IValue& value);

}  // namespace pathvg::tensors
