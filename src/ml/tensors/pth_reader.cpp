#include <caffe2/serialize/inline_container.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/core/fail.h"
#include "ml/tensors/pth.h"
#include "ml/tensors/raw_bytes.h"
#include "ml/tensors/safetensors.h"

namespace pathvg::tensors {
namespace {

using ValueKind = PickleValue::Kind;

constexpr std::string_view zip_magic = "PK\x03\x04";
constexpr std::string_view legacy_magic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

bool has_legacy_magic(std::string_view bytes) {
  return bytes.starts_with('\x80') && bytes.substr(0, 32).find(legacy_magic) != std::string_view::npos;
}

/// A storage's id is ("storage", class, key, device, length).
at::ScalarType storage_type(const PickleValue& id) {
  static const std::map<std::string_view, at::ScalarType> types = {
      {"torch\nDoubleStorage", at::kDouble},     {"torch\nFloatStorage", at::kFloat}, {"torch\nHalfStorage", at::kHalf},
      {"torch\nBFloat16Storage", at::kBFloat16}, {"torch\nLongStorage", at::kLong},   {"torch\nIntStorage", at::kInt},
      {"torch\nShortStorage", at::kShort},       {"torch\nCharStorage", at::kChar},   {"torch\nByteStorage", at::kByte},
      {"torch\nBoolStorage", at::kBool}};
  if (id.kind != ValueKind::persistent_id || id.items.size() < 5) refuse("a tensor has no storage");
  const auto found = types.find(id.items[1]->text);
  if (found == types.end()) refuse("a tensor has an unsupported type");
  return found->second;
}

std::vector<int64_t> to_sizes(const PickleValue& tuple) {
  std::vector<int64_t> sizes;
  for (const PickleValue* item : tuple.items) {
    if (item->kind != ValueKind::integer || item->integer < 0 || sizes.size() == 64)
      refuse("a tensor's shape is damaged");
    sizes.push_back(item->integer);
  }
  return sizes;
}

const PickleValue& without_parameter_wrapper(const PickleValue* value) {
  const bool wrapped = value->kind == ValueKind::call && value->text.starts_with("torch._utils\n_rebuild_parameter");
  return wrapped && !value->items.empty() ? *value->items[0] : *value;
}

}  // namespace

PthFile::PthFile(const fs::path& path) : path_(path), file_(map_file(path)) {
  within(path.string(), [&] {
    if (bytes_of(file_).starts_with(zip_magic)) {
      open_zip();
    } else if (has_legacy_magic(bytes_of(file_))) {
      open_legacy();
    } else {
      refuse("not a file that torch.save wrote");
    }
  });
}

void PthFile::open_zip() {
  try {
    caffe2::serialize::PyTorchStreamReader zip(path_.string());
    const auto read_record = [&](const std::string& name) {
      if (zip.getRecordSize(name) > file_.nbytes()) refuse("{} claims to be larger than the file", name);
      std::string bytes(zip.getRecordSize(name), '\0');
      zip.getRecord(name, bytes.data(), bytes.size());
      return bytes;
    };
    if (zip.hasRecord("byteorder") && read_record("byteorder") != "little")
      refuse("big-endian files are not supported");
    pickle_bytes_ = read_record("data.pkl");
    for (const std::string& name : zip.getAllRecords()) {
      if (!name.starts_with("data/")) continue;
      // Storages are mapped in place, so they must not be compressed. The compression method is at byte 8 of an entry's
      // header, and 0 means "stored".
      if (bytes_of(file_).substr(zip.getRecordHeaderOffset(name) + 8, 2) != std::string_view("\0\0", 2)) {
        refuse("its tensors were compressed after torch.save wrote them; save it again");
      }
      storages_[name.substr(5)] = {zip.getRecordOffset(name), zip.getRecordSize(name)};
    }
  } catch (const c10::Error&) {
    refuse("truncated or damaged: its zip archive cannot be read; copy it again");
  }
  std::string_view bytes = pickle_bytes_;
  pickle_ = std::make_unique<Pickle>(bytes);
}

/// The older format is five pickles (magic number, protocol, system, the value, its storages' keys), and then each
/// storage's length in elements and its data.
void PthFile::open_legacy() {
  std::string_view rest = bytes_of(file_);
  // Parsing a pickle moves `rest` past it, so this skips the first three.
  for (int i = 0; i < 3; ++i) const Pickle preamble(rest);
  pickle_ = std::make_unique<Pickle>(rest);
  std::map<std::string_view, size_t> element_sizes;
  for (const PickleValue& value : pickle_->values()) {
    if (value.kind != ValueKind::persistent_id) continue;
    const size_t element_size = c10::elementSize(storage_type(value));
    element_sizes[value.items[2]->text] = element_size;
  }
  const Pickle keys(rest);
  for (const PickleValue* key : keys.root().items) {
    const auto element = element_sizes.find(key->text);
    uint64_t length = 0;
    if (rest.size() >= 8) std::memcpy(&length, rest.data(), 8);
    if (element == element_sizes.end() || rest.size() < 8 || length > (rest.size() - 8) / element->second) {
      refuse("truncated or damaged: a tensor's data is missing; copy it again");
    }
    storages_[std::string(key->text)] = {file_.nbytes() - rest.size() + 8, length * element->second};
    rest.remove_prefix(8 + length * element->second);
  }
}

/// Makes the tensor that a call of torch's _rebuild_tensor describes. The call's arguments are (storage, offset, shape,
/// strides, ...).
Tensor PthFile::rebuild_tensor(const PickleValue& call) const {
  if (call.items.size() < 4) refuse("a tensor's description is damaged");
  const at::ScalarType type = storage_type(*call.items[0]);
  const auto storage = storages_.find(call.items[0]->items[2]->text);
  if (storage == storages_.end()) refuse("a tensor's data is missing");
  const auto [offset, size] = storage->second;
  if (offset > file_.nbytes() || size > file_.nbytes() - offset || size % c10::elementSize(type) != 0) {
    refuse("a tensor's data does not fit the file");
  }
  try {
    Tensor tensor = typed_slice(file_, offset, size, type)
                        .as_strided(to_sizes(*call.items[2]), to_sizes(*call.items[3]), call.items[1]->integer);
    if (std::cmp_greater(tensor.numel(), file_.nbytes())) refuse("a tensor claims to be larger than the file");
    return tensor;
  } catch (const c10::Error&) {
    refuse("a tensor's shape does not fit its data");
  }
}

TensorMap PthFile::state_dict() const {
  const PickleValue* dict = &root();
  for (const char* key : {"model", "state_dict"}) {
    if (const PickleValue* inner = dict->find(key); inner != nullptr && inner->kind == ValueKind::dict) dict = inner;
  }
  TensorMap tensors;
  for (size_t i = 0; dict->kind == ValueKind::dict && i < dict->items.size(); i += 2) {
    const PickleValue& value = without_parameter_wrapper(dict->items[i + 1]);
    if (value.kind != ValueKind::call || !value.text.starts_with("torch._utils\n_rebuild_tensor")) continue;
    std::string_view name = dict->items[i]->text;
    if (name.starts_with("module.")) name.remove_prefix(7);  // Saved from inside DistributedDataParallel.
    tensors[std::string(name)] = within(path_.string(), [&] { return rebuild_tensor(value); });
  }
  if (tensors.empty()) refuse("{}: holds no state dict of weights", path_.string());
  return tensors;
}

bool is_pth_file(const fs::path& path) {
  const Tensor file = map_file(path);
  return bytes_of(file).starts_with(zip_magic) || has_legacy_magic(bytes_of(file));
}

TensorMap read_weights(const fs::path& path) {
  return is_pth_file(path) ? PthFile(path).state_dict() : read_safetensors(path).tensors;
}

}  // namespace pathvg::tensors
