#include "grounding/compat/pth_split.h"

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"
#include "base/text/unicode.h"
#include "data/splits/split.h"
#include "ml/tensors/pth.h"

namespace pathvg::compat {
namespace {

using Kind = tensors::PickleValue::Kind;

constexpr size_t max_row_bytes = size_t{1} << 20;

/// Turns a pickled row's fields into JSON, so that .pth and JSONL rows pass the same checks. A small pickle can refer
/// to one long text many times, so a row's expanded size has the same limit as a line of JSONL.
class RowFields {
 public:
  Json field(const tensors::PickleValue& value) {
    if (value.kind != Kind::sequence) return scalar(value);
    Json list = Json::array();
    for (const tensors::PickleValue* item : value.items) list.push_back(scalar(*item));
    return list;
  }

 private:
  Json scalar(const tensors::PickleValue& value) {
    bytes_ += value.text.size() + 1;
    if (bytes_ > max_row_bytes) refuse("the row is past the limit of 1 MiB");
    if (value.kind == Kind::integer) return value.integer;
    if (value.kind == Kind::real) return value.real;
    if (value.kind == Kind::none) return nullptr;
    if (value.kind != Kind::text) refuse("a field holds something other than text and plain numbers");
    if (!text::is_utf8(value.text)) refuse("a text is not UTF-8");
    return value.text;
  }

  size_t bytes_ = 0;
};

datasets::Annotation parse_pth_row(const tensors::PickleValue& tuple) {
  const auto& items = tuple.items;
  if (tuple.kind != Kind::sequence || (items.size() != 5 && items.size() != 6)) {
    refuse("a row must be (image, mask, [x, y, w, h], expression, attributes, knowledge)");
  }
  RowFields fields;
  const Json written = fields.field(*items[2]);
  const auto [x, y, width, height] = parse_box(written, "the box");
  if (width <= 0 || height <= 0)
    refuse("the box {} is empty; in a .pth split boxes are [x, y, w, h]", excerpt(written));
  datasets::Annotation row =
      datasets::parse_annotation({{"image", fields.field(*items[0])},
                                  {"bbox", {x, y, x + width, y + height}},
                                  {"expression", fields.field(*items[3])},
                                  {"knowledge", items.size() == 6 ? fields.field(*items[5]) : Json()}});
  while (!row.knowledge.empty() && row.knowledge.size() < datasets::released_knowledge_entries)
    row.knowledge.push_back(row.knowledge.back());
  return row;
}

template <class Items>
c10::impl::GenericList python_list(const Items& items) {
  c10::impl::GenericList list(c10::AnyType::get());
  for (const auto& item : items) list.emplace_back(item);
  return list;
}

c10::IValue as_python_rows(const std::vector<datasets::Annotation>& rows) {
  c10::impl::GenericList list(c10::AnyType::get());
  list.reserve(rows.size());
  const c10::IValue no_mask("UNKNOWN.pth");
  for (const datasets::Annotation& row : rows) {
    const std::array box{std::lround(row.box.x1), std::lround(row.box.y1), std::lround(row.box.width()),
                         std::lround(row.box.height())};
    list.emplace_back(
        c10::ivalue::Tuple::create({row.image, no_mask, python_list(box), row.expressions[0],
                                    python_list(std::vector<std::string>()), python_list(row.knowledge)}));
  }
  return list;
}

}  // namespace

std::vector<datasets::Annotation> read_pth_rows(const fs::path& path, std::vector<std::string>& problems) {
  if (path.filename().string().starts_with("referit_"))
    refuse("{}: ReferIt's splits hold corners where all others hold [x, y, w, h]; convert it to JSONL", path.string());
  const tensors::PthFile file(path);
  if (file.root().kind != Kind::sequence)
    refuse("{}: is not a split, which is a list of rows; is it a checkpoint?", path.string());
  if (file.root().items.size() > max_rows) refuse("{}: past the limit of 10 million rows", path.string());
  std::vector<datasets::Annotation> rows;
  for (size_t number = 1; const tensors::PickleValue* tuple : file.root().items) {
    try {
      rows.emplace_back(parse_pth_row(*tuple)).line = number;
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}: row {}: {}", path.string(), number, error.what()));
    }
    ++number;
  }
  return rows;
}

void write_pth_rows(const fs::path& path, const std::vector<datasets::Annotation>& rows) {
  tensors::write_pth(path, as_python_rows(rows));
}

bool is_own_pth_split(const fs::path& path) try {
  std::vector<std::string> problems;
  return tensors::pth_bytes(as_python_rows(read_pth_rows(path, problems))) == read_file(path);
} catch (const InputError&) {
  return false;
}

std::vector<datasets::Annotation> read_pth_or_jsonl_rows(const fs::path& path, std::vector<std::string>& problems) {
  const bool is_pth = ascii_lower(path.extension().string()) == ".pth" || tensors::is_pth_file(path);
  return is_pth ? read_pth_rows(path, problems) : datasets::read_jsonl_rows(path, problems);
}

}  // namespace pathvg::compat
