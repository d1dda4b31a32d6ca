#include "base/core/json_builder.h"

#include <unordered_map>
#include <unordered_set>

#include "base/core/fail.h"

namespace pathvg {
namespace {

constexpr size_t max_json_depth = 64;

[[noreturn]] void refuse_repeated(const std::string& key) { refuse("the key {} stands twice; keep one", excerpt(key)); }

/// Joins the values of each repeated key, if they are equal, or are objects that do not contradict each other.
void join_repeats(Json::object_t& object) {
  Json::object_t joined;
  std::unordered_map<std::string, ptrdiff_t> place_of_key;
  for (auto& [key, value] : object) {
    const auto [entry, is_new] = place_of_key.try_emplace(key, std::ssize(joined));
    if (is_new) {
      joined.emplace_back(key, std::move(value));
    } else if (Json& first = joined.begin()[entry->second].second; first.is_object() && value.is_object()) {
      auto& members = first.get_ref<Json::object_t&>();
      for (auto& [name, member] : value.get_ref<Json::object_t&>()) members.emplace_back(name, std::move(member));
      join_repeats(members);
    } else if (first != value) {
      refuse_repeated(key);
    }
  }
  object = std::move(joined);
}

/// Builds a Json value from the parser's events, refusing repeated keys and deep nesting. The library's own parse
/// callback and its insertion of ordered keys both take time quadratic in a container's size, so neither is used.
class JsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  JsonBuilder(Json& root, RepeatedKeys repeats) : root_(&root), repeats_(repeats) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*spelling*/) override { return add(value); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*never_in_text*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Json::object()); }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override {
    if (open_.back().keys.size() < open_.back().container->size())
      join_repeats(open_.back().container->get_ref<Json::object_t&>());
    return end_array();
  }

  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(std::string& name) override {
    if (!open_.back().keys.insert(name).second && repeats_ == RepeatedKeys::refuse) refuse_repeated(name);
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
  RepeatedKeys repeats_;
  std::vector<Level> open_;
};

}  // namespace

Json build_json(std::string_view text, RepeatedKeys repeats) {
  Json root;
  JsonBuilder builder(root, repeats);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

}  // namespace pathvg
