#include "pathvg/compat/pth_split.h"

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"
#include "pathvg/tensors/pth.h"
#include "pathvg/text/unicode.h"

namespace pathvg {
namespace {

using Kind = PickleValue::Kind;

constexpr size_t released_knowledge_entries = 3;
constexpr size_t max_row_bytes = size_t{1} << 20;

/// Turns fields into JSON, so that both formats pass the same checks. A pickle can point at one long
/// text many times, so what a row expands to is limited like a line of JSONL.
class RowFields {
 public:
  Json field(const PickleValue& value) {
    if (value.kind != Kind::sequence) return scalar(value);
    Json list = Json::array();
    for (const PickleValue* item : value.items) list.push_back(scalar(*item));
    return list;
  }

 private:
  Json scalar(const PickleValue& value) {
    bytes_ += value.text.size() + 1;
    if (bytes_ > max_row_bytes) refuse("the row is past the limit of 1 MiB");
    if (value.kind == Kind::integer) return value.integer;
    if (value.kind == Kind::real) return value.real;
    if (value.kind == Kind::none) return nullptr;
    if (value.kind != Kind::text) refuse("a field holds something other than text and plain numbers");
    if (!is_utf8(value.text)) refuse("a text is not UTF-8");
    return value.text;
  }

  size_t bytes_ = 0;
};

Annotation parse_pth_row(const PickleValue& tuple) {
  const auto& items = tuple.items;
  if (tuple.kind != Kind::sequence || (items.size() != 5 && items.size() != 6)) {
    refuse("a row must be (image, mask, [x, y, w, h], expression, attributes, knowledge)");
  }
  RowFields fields;
  const Json written = fields.field(*items[2]);
  const auto [x, y, width, height] = parse_box(written, "the box");
  if (width <= 0 || height <= 0)
    refuse("the box {} is empty; in a .pth split boxes are [x, y, w, h]", excerpt(written));
  Annotation row = parse_annotation({{"image", fields.field(*items[0])},
                                     {"bbox", {x, y, x + width, y + height}},
                                     {"expression", fields.field(*items[3])},
                                     {"knowledge", items.size() == 6 ? fields.field(*items[5]) : Json()}});
  while (!row.knowledge.empty() && row.knowledge.size() < released_knowledge_entries)
    row.knowledge.push_back(row.knowledge.back());
  return row;
}

template <class Items>
c10::impl::GenericList python_list(const Items& items) {
  c10::impl::GenericList list(c10::AnyType::get());
  for (const auto& item : items) list.emplace_back(item);
  return list;
}

}  // namespace

std::vector<Annotation> read_pth_rows(const fs::path& path, std::vector<std::string>& problems) {
  if (path.filename().string().starts_with("referit_"))
    refuse("{}: ReferIt's splits hold corners where all others hold [x, y, w, h]; convert it to JSONL", path.string());
  const PthFile file(path);
  if (file.root().kind != Kind::sequence)
    refuse("{}: is not a split, which is a list of rows; is it a checkpoint?", path.string());
  if (file.root().items.size() > max_rows) refuse("{}: past the limit of 10 million rows", path.string());
  std::vector<Annotation> rows;
  for (size_t number = 1; const PickleValue* tuple : file.root().items) {
    try {
      rows.emplace_back(parse_pth_row(*tuple)).line = number;
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}: row {}: {}", path.string(), number, error.what()));
    }
    ++number;
  }
  return rows;
}

Annotation as_pth_row(Annotation row) {
  const double x = std::trunc(row.box.x1);
  const double y = std::trunc(row.box.y1);
  row.box = {x, y, x + std::trunc(row.box.width()), y + std::trunc(row.box.height())};

  row.expressions.resize(1);
  if (std::string& text = row.expressions[0]; text.starts_with('[') && text.ends_with(']')) {
    text = std::string(trim(std::string_view(text).substr(1, text.size() - 2)));
  }
  row.knowledge.resize(std::max(row.knowledge.size(), released_knowledge_entries));
  return row;
}

void write_pth_rows(const fs::path& path, const std::vector<Annotation>& rows) {
  c10::impl::GenericList list(c10::AnyType::get());
  list.reserve(rows.size());
  const c10::IValue no_mask("UNKNOWN.pth");
  for (const Annotation& row : rows) {
    const std::array box{std::lround(row.box.x1), std::lround(row.box.y1), std::lround(row.box.width()),
                         std::lround(row.box.height())};
    list.emplace_back(
        c10::ivalue::Tuple::create({row.image, no_mask, python_list(box), row.expressions[0],
                                    python_list(std::vector<std::string>()), python_list(row.knowledge)}));
  }
  write_pth(path, list);
}

}  // namespace pathvg
