#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/pickler.h>

#include "ml/tensors/pth.h"

namespace pathvg::tensors {

std::string pth_bytes(const c10::IValue& value) {
  std::string pickle;
  // Tagged aggregates would be calls into torch.jit, which weights_only refuses.
  torch::jit::Pickler pickler([&](const char* bytes, size_t size) { pickle.append(bytes, size); }, nullptr, nullptr,
                              nullptr, nullptr, /*tag_aggregates=*/false);
  pickler.protocol();
  pickler.pushIValue(value);
  pickler.stop();

  // The archive is built in memory, because an exception from a failed write must not cross the zip library's C frames.
  std::string archive;
  {
    caffe2::serialize::PyTorchStreamWriter zip([&](const void* bytes, size_t size) {
      archive.append(static_cast<const char*>(bytes), size);
      return size;
    });
    zip.writeRecord("data.pkl", pickle.data(), pickle.size());
    for (size_t index = 0; const Tensor& tensor : pickler.tensorData())
      zip.writeRecord("data/" + std::to_string(index++), tensor.storage().data(), tensor.storage().nbytes());
    zip.writeEndOfFile();
  }
  return archive;
}

void write_pth(const fs::path& path, const c10::IValue& value) { write_file(path, pth_bytes(value)); }

}  // namespace pathvg::tensors
