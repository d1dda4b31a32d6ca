#include "grounding/compat/python_config.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::compat {
namespace {

constexpr size_t max_python_bytes = size_t{1} << 20;
constexpr int max_python_depth = 64;
constexpr size_t max_python_keys = 1000;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) { return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0; }

class PythonParser {
 public:
  explicit PythonParser(std::string_view text) : text_(text), rest_(text) {}

  Json assignments() {
    Json values = Json::object();
    for (skip_blanks(true); !rest_.empty(); skip_blanks(true)) {
      if (starts_string()) {
        string();  // A docstring.
      } else {
        const std::string name = assigned_name();
        set(values, name, value());
      }
      if (!take(';') && !rest_.empty() && !is_line_end(rest_[0])) refuse_code();
    }
    return values;
  }

 private:
  static bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

  [[noreturn]] void refuse_here(const std::string& cause) const {
    const std::string_view read = text_.substr(0, text_.size() - rest_.size());
    refuse("line {}: {}", 1 + std::max(std::ranges::count(read, '\n'), std::ranges::count(read, '\r')), cause);
  }

  [[noreturn]] void refuse_code() const {
    if (rest_.empty()) refuse_here("the file ends inside a value");
    refuse_here(
        fmt::format("cannot read {}; a config is never run, so it may only assign literals, lists and dict(...)",
                    excerpt(rest_.substr(0, std::max<size_t>(1, rest_.find_first_of("\r\n"))))));
  }

  void skip_blanks(bool and_line_ends) {
    while (!rest_.empty()) {
      if (rest_[0] == '#') {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (rest_[0] == '\\' && rest_.size() > 1 && is_line_end(rest_[1])) {
        rest_.remove_prefix(rest_.starts_with("\\\r\n") ? 3 : 2);
      } else if (rest_[0] == ' ' || rest_[0] == '\t' || (and_line_ends && is_line_end(rest_[0]))) {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  bool take(char letter) {
    skip_blanks(depth_ > 0);
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_word(std::string_view wanted) {
    if (next_word() != wanted) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  [[nodiscard]] std::string_view next_word() const {
    return rest_.substr(0, std::ranges::find_if_not(rest_, is_word_letter) - rest_.begin());
  }

  std::string assigned_name() {
    const std::string_view before = rest_;
    std::string name(next_word());
    if (!name.empty() && !is_digit(name[0]) && take_word(name) && take('=')) return name;
    rest_ = before;
    refuse_code();
  }

  void set(Json& object, const std::string& key, Json item) const {
    if (object.size() == max_python_keys) refuse_here(fmt::format("past the limit of {} keys", max_python_keys));
    object[key] = std::move(item);
  }

  Json value() {
    skip_blanks(depth_ > 0);
    if (starts_string()) return string();
    if (take_word("True")) return true;
    if (take_word("False")) return false;
    if (take_word("None")) return nullptr;
    if (take('[')) return sequence(']');
    if (take('(')) return sequence(')');
    if (take('{')) return mapping('}');
    if (take_word("dict") && take('(')) return mapping(')');
    return number();
  }

  /// Calls `read_item` until the closing bracket. Returns whether there was a comma.
  bool items(char closing, const std::function<void()>& read_item) {
    if (++depth_ > max_python_depth) refuse_here(fmt::format("nested past the limit of {} levels", max_python_depth));
    bool has_comma = false;
    for (bool expects_item = true; !take(closing); has_comma = has_comma || expects_item) {
      if (!expects_item) refuse_code();
      read_item();
      expects_item = take(',');
    }
    --depth_;
    return has_comma;
  }

  Json sequence(char closing) {
    Json list = Json::array();
    const bool has_comma = items(closing, [&] { list.push_back(value()); });
    // In Python, (x) is x itself, and only (x,) is a tuple.
    return closing == ')' && !has_comma && list.size() == 1 ? std::move(list[0]) : std::move(list);
  }

  Json mapping(char closing) {
    Json object = Json::object();
    items(closing, [&] {
      if (closing == '}' && !starts_string()) refuse_code();
      const std::string key = closing == '}' ? string() : assigned_name();
      if (closing == '}' && !take(':')) refuse_code();
      set(object, key, value());
    });
    return object;
  }

  Json number() {
    std::string spelling(rest_.substr(0, rest_.find_first_not_of("0123456789+-._eE")));
    const size_t length = spelling.size();
    std::erase(spelling, '_');
    const std::optional<double> parsed = parse_number(spelling);
    if (!parsed) refuse_code();
    rest_.remove_prefix(length);
    // A double holds integers exactly only up to 2^53.
    const bool is_whole = spelling.find_first_of(".eE") == std::string::npos && std::abs(*parsed) < 0x1p53;
    return is_whole ? Json(static_cast<int64_t>(*parsed)) : Json(*parsed);
  }

  [[nodiscard]] bool starts_string() const {
    const size_t quote = rest_.find_first_not_of("rRuU");
    return quote <= 1 && (rest_[quote] == '"' || rest_[quote] == '\'');
  }

  /// Reads a string. Adjacent literals are joined into one, as in Python.
  std::string string() {
    std::string text;
    for (; starts_string(); skip_blanks(depth_ > 0)) {
      const bool is_raw = rest_[0] == 'r' || rest_[0] == 'R';
      if (is_word_letter(rest_[0])) rest_.remove_prefix(1);
      const std::string quote(rest_.starts_with(std::string(3, rest_[0])) ? 3 : 1, rest_[0]);
      for (rest_.remove_prefix(quote.size()); !rest_.starts_with(quote);) {
        if (rest_.empty() || (quote.size() == 1 && is_line_end(rest_[0]))) refuse_here("a string has no closing quote");
        const std::string_view piece = rest_.substr(0, rest_[0] == '\\' ? 2 : 1);
        text += piece.size() == 2 && !is_raw ? unescaped(piece) : piece;
        rest_.remove_prefix(piece.size());
      }
      rest_.remove_prefix(quote.size());
    }
    return text;
  }

  [[nodiscard]] std::string_view unescaped(std::string_view escape) const {
    constexpr std::string_view letters = "\\'\"ntrabfv";
    constexpr std::string_view meanings = "\\'\"\n\t\r\a\b\f\v";
    if (const size_t index = letters.find(escape[1]); index != std::string_view::npos) return meanings.substr(index, 1);
    if (std::string_view("01234567xuUN\r\n").find(escape[1]) != std::string_view::npos)
      refuse_here(fmt::format("the escape {} is not supported; write the character itself", excerpt(escape)));
    return escape;
  }

  std::string_view text_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Json parse_python_config(std::string_view text) {
  if (text.size() > max_python_bytes) refuse("past the limit of 1 MiB for a Python config");
  refuse_utf16(text);
  return PythonParser(strip_bom(text)).assignments();
}

}  // namespace pathvg::compat
