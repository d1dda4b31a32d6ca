#include "json_builder.h"

#include <unordered_set>

#include "pathvg/core/fail.h"

namespace pathvg {
namespace {

constexpr size_t max_json_depth = 64;

/// Builds a Json value from the parser's events, refusing repeated keys and deep nesting. The library's own parse
/// callback and its insertion of ordered keys both take time quadratic in a container's size, so neither is used.
class JsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit JsonBuilder(Json& root) : root_(&root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*spelling*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*never_in_text*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Json::object()); }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return end_array(); }

  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(std::string& name) override {
    if (!open_.back().keys.insert(name).second) refuse("the key {} stands twice; keep one", excerpt(name));
    open_.back().container->get_ref<Json::object_t&>().emplace_back(std::move(name), nullptr);
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    throw error;
  }

 private:
  struct Level {
    Json* container;
    std::unordered_set<std::string> keys = {};
  };

  Json& next_slot() {
    if (open_.empty()) return *root_;
    Json& container = *open_.back().container;
    return container.is_array() ? container.emplace_back() : container.back();
  }

  bool add(Json value) {
    next_slot() = std::move(value);
    return true;
  }

  bool open(Json empty) {
    if (open_.size() == max_json_depth) refuse("JSON is nested past the limit of {} levels", max_json_depth);
    Json& slot = next_slot();
    slot = std::move(empty);
    open_.push_back({&slot});
    return true;
  }

  Json* root_;
  std::vector<Level> open_;
};

}  // namespace

Json build_json(std::string_view text) {
  Json root;
  JsonBuilder builder(root);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

}  // namespace pathvg
