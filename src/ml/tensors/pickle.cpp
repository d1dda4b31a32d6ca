#include "ml/tensors/pickle.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/core/fail.h"

namespace pathvg::tensors {
namespace {

/// The opcodes that Python's binary protocols write for data, under their names in pickletools.
enum class Opcode : uint8_t {
  mark = '(',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  binbytes = 'B',
  short_binbytes = 'C',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  empty_list = ']',
  empty_tuple = ')',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  binunicode8 = 0x8d,
  binbytes8 = 0x8e,
  empty_set = 0x8f,
  additems = 0x90,
  frozenset = 0x91,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
};

[[noreturn]] void malformed(std::string_view cause) { refuse("truncated or damaged pickle: {}", cause); }

}  // namespace

class Pickle::Parser {
 public:
  Parser(Pickle& pickle, std::string_view& bytes) : pickle_(pickle), bytes_(bytes), size_(bytes.size()) {}

  PickleValue* parse() {
    while (true) {
      const auto opcode = static_cast<Opcode>(number(1));
      if (opcode == Opcode::stop) return pop();
      if (!push_scalar(opcode) && !build_container(opcode)) run_other(opcode);
    }
  }

 private:
  using Kind = PickleValue::Kind;
  using Values = std::vector<PickleValue*>;

  // push_scalar and build_container return false for an opcode that they do not handle.
  bool push_scalar(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case none: push(Kind::none); break;
      case newtrue: push(Kind::integer).integer = 1; break;
      case newfalse: push(Kind::integer); break;
      case binint1: push(Kind::integer).integer = static_cast<int64_t>(number(1)); break;
      case binint2: push(Kind::integer).integer = static_cast<int64_t>(number(2)); break;
      case binint: push(Kind::integer).integer = static_cast<int32_t>(number(4)); break;
      case long1: push_long(); break;
      // A float is the one big-endian number in a pickle, so its bytes are swapped.
      case binfloat: push(Kind::real).real = std::bit_cast<double>(__builtin_bswap64(number(8))); break;
      case short_binunicode:
      case short_binstring: push(Kind::text).text = take(number(1)); break;
      case binunicode:
      case binstring: push(Kind::text).text = take(number(4)); break;
      case binunicode8: push(Kind::text).text = take(number(8)); break;
      case short_binbytes: push(Kind::bytes).text = take(number(1)); break;
      case binbytes: push(Kind::bytes).text = take(number(4)); break;
      case binbytes8: push(Kind::bytes).text = take(number(8)); break;
      default: return false;
    }
    return true;
  }

  bool build_container(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case empty_list:
      case empty_tuple:
      case empty_set: push(Kind::sequence); break;
      case empty_dict: push(Kind::dict); break;
      case tuple1: push_sequence(pop_several(1)); break;
      case tuple2: push_sequence(pop_several(2)); break;
      case tuple3: push_sequence(pop_several(3)); break;
      case tuple:
      case frozenset: push_sequence(pop_to_mark()); break;
      case append: extend(Kind::sequence, pop_several(1)); break;
      case appends:
      case additems: extend(Kind::sequence, pop_to_mark()); break;
      case setitem: extend(Kind::dict, pop_several(2)); break;
      case setitems: extend(Kind::dict, pop_to_mark()); break;
      default: return false;
    }
    return true;
  }

  void run_other(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case proto: take(1); break;
      case frame: take(8); break;
      case mark: marks_.push_back(stack_.size()); break;
      case pop: this->pop(); break;
      case pop_mark: pop_to_mark(); break;

      case binput: remember(number(1)); break;
      case long_binput: remember(number(4)); break;
      case memoize: remember(memo_.size()); break;
      case binget: recall(number(1)); break;
      case long_binget: recall(number(4)); break;

      case global: push(Kind::global).text = take_two_lines(); break;
      case stack_global: push_stack_global(); break;
      case reduce:
      case newobj: push_call(); break;
      case build: set_attributes(); break;
      case binpersid: push_record(Kind::persistent_id, *this->pop()); break;
      default: malformed(fmt::format("opcode 0x{:02x} is not supported", static_cast<int>(opcode)));
    }
  }

  std::string_view take(uint64_t count) {
    if (count > bytes_.size()) malformed("it ends early");
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  /// Reads a little-endian unsigned number of `width` bytes.
  uint64_t number(size_t width) {
    uint64_t value = 0;
    std::ranges::copy(take(width), reinterpret_cast<char*>(&value));
    return value;
  }

  std::string_view take_two_lines() {
    const size_t end = bytes_.find('\n', bytes_.find('\n') + 1);
    if (end == std::string_view::npos) malformed("it ends early");
    return take(end + 1).substr(0, end);
  }

  PickleValue& push(Kind kind) {
    stack_.push_back(&pickle_.values_.emplace_back());
    stack_.back()->kind = kind;
    return *stack_.back();
  }

  PickleValue& top() {
    if (stack_.empty()) malformed("its stack is empty");
    return *stack_.back();
  }

  PickleValue* pop() {
    PickleValue* value = &top();
    stack_.pop_back();
    return value;
  }

  Values pop_several(size_t count) {
    if (count > stack_.size()) malformed("its stack is empty");
    Values values(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return values;
  }

  Values pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) malformed("a mark is missing");
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop_several(count);
  }

  void push_sequence(Values items) { push(Kind::sequence).items = std::move(items); }

  void push_long() {
    const size_t width = number(1);
    // A width of 0 is the number 0. A number too wide for 64 bits is kept as its bytes.
    if (width == 0 || width > 8) {
      push(width == 0 ? Kind::integer : Kind::bytes).text = take(width);
      return;
    }
    const size_t spare = 64 - 8 * width;
    // Shifting up and then arithmetically down extends the sign of a number narrower than 64 bits.
    push(Kind::integer).integer = static_cast<int64_t>(number(width) << spare) >> spare;
  }

  void extend(Kind kind, const Values& items) {
    PickleValue& target = top();
    if (target.kind == Kind::call) target = {};  // A call that gains items made a container, such as an OrderedDict.
    if (target.kind == Kind::none) target.kind = kind;
    if (target.kind != kind || (kind == Kind::dict && items.size() % 2 != 0))
      malformed("items are added to no container");
    target.items.insert(target.items.end(), items.begin(), items.end());
  }

  void remember(uint64_t index) {
    if (index > size_) malformed("a memo index is larger than the file");
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }

  void recall(uint64_t index) {
    if (index >= memo_.size() || memo_[index] == nullptr) malformed("a memo index is unknown");
    stack_.push_back(memo_[index]);
  }

  void set_attributes() {
    const PickleValue* attributes = pop();
    top().attributes = attributes;
  }

  void push_stack_global() {
    const Values parts = pop_several(2);
    push(Kind::global).text = pickle_.names_.emplace_back(
        fmt::format("{}\n{}", parts[0]->text.substr(0, 100), parts[1]->text.substr(0, 100)));
  }

  void push_call() {
    const Values parts = pop_several(2);
    push_record(Kind::call, *parts[1]).text = parts[0]->text;
  }

  /// Keeps a bounded number of fields, so that recalling one long tuple cannot multiply memory.
  PickleValue& push_record(Kind kind, const PickleValue& fields) {
    PickleValue& record = push(kind);
    record.items.assign(fields.items.begin(),
                        fields.items.begin() + std::min<std::ptrdiff_t>(std::ssize(fields.items), 8));
    return record;
  }

  Pickle& pickle_;
  std::string_view& bytes_;
  size_t size_;
  Values stack_;
  Values memo_;
  std::vector<size_t> marks_;
};

Pickle::Pickle(std::string_view& bytes) { root_ = Parser(*this, bytes).parse(); }

const PickleValue* PickleValue::find(std::string_view key) const {
  for (size_t i = 0; kind == Kind::dict && i + 1 < items.size(); i += 2) {
    if (items[i]->kind == Kind::text && items[i]->text == key) return items[i + 1];
  }
  return nullptr;
}

}  // namespace pathvg::tensors
