#include "ml/tensors/safetensors.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "ml/tensors/raw_bytes.h"

namespace pathvg::tensors {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors and .pth files are little-endian");

constexpr uint64_t max_header_bytes = 100'000'000;

struct TypeName {
  std::string_view name;
  at::ScalarType type;
};
constexpr std::array<TypeName, 10> type_names{{{"F64", at::kDouble},
                                               {"F32", at::kFloat},
                                               {"F16", at::kHalf},
                                               {"BF16", at::kBFloat16},
                                               {"I64", at::kLong},
                                               {"I32", at::kInt},
                                               {"I16", at::kShort},
                                               {"I8", at::kChar},
                                               {"U8", at::kByte},
                                               {"BOOL", at::kBool}}};

struct Entry {
  std::string name;
  at::ScalarType type;
  std::vector<int64_t> shape;
  uint64_t begin;
  uint64_t end;
};

int64_t to_size(const Json& value) {
  if (!value.is_number_unsigned() || value.get<int64_t>() < 0) refuse("{} is not a size", excerpt(value));
  return value.get<int64_t>();
}

Entry parse_entry(const std::string& name, const Json& description) {
  const auto* type = std::ranges::find(type_names, description.at("dtype").get<std::string>(), &TypeName::name);
  if (type == type_names.end()) refuse("tensor {} has the unsupported type {}", name, excerpt(description["dtype"]));
  const Json& offsets = description.at("data_offsets");
  Entry entry{.name = name,
              .type = type->type,
              .shape = {},
              .begin = static_cast<uint64_t>(to_size(offsets.at(0))),
              .end = static_cast<uint64_t>(to_size(offsets.at(1)))};
  // The size in bytes, with each zero side counted as 1 so that it cannot hide an overflow.
  auto span = static_cast<int64_t>(c10::elementSize(entry.type));
  for (const Json& side : description.at("shape")) {
    entry.shape.push_back(to_size(side));
    if (__builtin_mul_overflow(span, std::max<int64_t>(entry.shape.back(), 1), &span)) {
      refuse("the size of tensor {} overflows", name);
    }
  }
  const uint64_t bytes = std::ranges::count(entry.shape, 0) > 0 ? 0 : span;
  if (entry.end < entry.begin || entry.end - entry.begin != bytes) {
    refuse("tensor {} needs {} bytes, but its offsets are {}", name, bytes, excerpt(offsets));
  }
  return entry;
}

Safetensors parse_safetensors(const Tensor& file) {
  const std::string_view bytes = bytes_of(file);
  uint64_t header_size = 0;
  if (bytes.size() < 10 || bytes[8] != '{') refuse("not a safetensors file");
  std::memcpy(&header_size, bytes.data(), 8);
  if (header_size > max_header_bytes) refuse("its header is past the limit of 100 MB");
  if (header_size > bytes.size() - 8) refuse("truncated: its header is longer than the file; copy it again");
  const Json header = parse_json(bytes.substr(8, header_size));

  Safetensors contents;
  std::vector<Entry> entries;
  for (const auto& [name, description] : header.items()) {
    if (name == "__metadata__") {
      description.get_to(contents.metadata);
    } else {
      entries.push_back(parse_entry(name, description));
    }
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  uint64_t covered = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != covered) refuse("tensor {} overlaps another or follows a gap", entry.name);
    covered = entry.end;
  }
  const uint64_t start = 8 + header_size;
  if (start + covered != bytes.size()) {
    refuse("{}: its header describes {} bytes, but the file has {}; copy it again",
           start + covered > bytes.size() ? "truncated" : "damaged", start + covered, bytes.size());
  }
  for (const Entry& entry : entries) {
    contents.tensors[entry.name] =
        typed_slice(file, start + entry.begin, entry.end - entry.begin, entry.type).view(entry.shape);
  }
  return contents;
}

}  // namespace

Safetensors read_safetensors(const fs::path& path) {
  const Tensor file = map_file(path);
  return within(path.string(), [&] {
    try {
      return parse_safetensors(file);
    } catch (const Json::exception& error) {
      refuse("its header is malformed: {}", error.what());
    }
  });
}

void write_safetensors(const fs::path& path, const Safetensors& contents) {
  // The widest types go first, so that every tensor is aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(contents.tensors.begin(), contents.tensors.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& item) { return item.second.element_size(); });

  Json header = {{"__metadata__", contents.metadata}};
  size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    const auto* type = std::ranges::find(type_names, tensor.scalar_type(), &TypeName::type);
    if (type == type_names.end()) fail("tensor {} has a type that safetensors cannot hold", name);
    header[name] = {
        {"dtype", type->name}, {"shape", tensor.sizes().vec()}, {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string text = header.dump();
  // Pad the header to a multiple of 8 bytes, so that the tensors after it start aligned.
  text.append((8 - text.size() % 8) % 8, ' ');
  if (text.size() > max_header_bytes) fail("{}: its header would be past the limit of 100 MB", path.string());

  AtomicFile file(path);
  const auto length = std::bit_cast<std::array<char, 8>>(static_cast<uint64_t>(text.size()));
  file.write({length.data(), length.size()});
  file.write(text);
  for (const auto& [name, tensor] : ordered) file.write(bytes_of(tensor.detach().cpu().contiguous()));
  file.commit();
}

}  // namespace pathvg::tensors
