#include "ml/train/event_file.h"

#include <nlohmann/json.hpp>

#include <bit>
#include <chrono>
#include <cstring>

#include "base/core/fail.h"

// An event file is a series of TFRecords, each of which holds an Event message in protobuf's encoding. Seven fields of
// that schema are needed, so they are encoded here, and pathvg needs neither protoc nor TensorFlow's .proto files.

namespace pathvg::train {
namespace {

static_assert(std::endian::native == std::endian::little, "TFRecord's numbers are little-endian");

template <class Number>
std::string bytes_of_number(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// The CRC-32C of the bytes, rotated and offset as TFRecord asks.
std::string masked_checksum(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
  }
  return bytes_of_number(std::rotr(~crc, 15) + 0xA282EAD8U);
}

std::string as_record(const std::string& event) {
  const std::string length = bytes_of_number(uint64_t{event.size()});
  return length + masked_checksum(length) + event + masked_checksum(event);
}

/// The number of bytes in the undamaged records at the start of a file.
size_t length_of_whole_records(std::string_view bytes) {
  constexpr size_t header = 12;
  constexpr size_t footer = 4;
  size_t whole = 0;
  while (bytes.size() - whole >= header + footer) {
    uint64_t length = 0;
    std::memcpy(&length, &bytes[whole], sizeof length);
    const std::string record = as_record(std::string(bytes.substr(whole + header, length)));
    if (!bytes.substr(whole).starts_with(record)) break;
    whole += record.size();
  }
  return whole;
}

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

// A field starts with its number, and three bits that say how its value is stored.
std::string integer_field(uint64_t number, uint64_t value) { return varint(number << 3U) + varint(value); }
std::string double_field(uint64_t number, double value) { return varint(number << 3U | 1U) + bytes_of_number(value); }
std::string float_field(uint64_t number, float value) { return varint(number << 3U | 5U) + bytes_of_number(value); }
std::string bytes_field(uint64_t number, const std::string& value) {
  return varint(number << 3U | 2U) + varint(value.size()) + value;
}

/// Event {wall_time = 1, step = 2}, followed by what happened.
std::string event_at(int64_t step, const std::string& what) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return double_field(1, now.count()) + integer_field(2, step) + what;
}

/// Summary {repeated value = 1 {tag = 1, simple_value = 2}}, for each number of an object that is not a counter.
std::string scalars_of(const Json& object, const std::string& prefix) {
  std::string summary;
  for (const auto& [name, value] : object.items()) {
    if (value.is_number_float())
      summary += bytes_field(1, bytes_field(1, prefix + name) + float_field(2, value.get<float>()));
  }
  return summary;
}

}  // namespace

EventFile::EventFile(fs::path path, std::span<const Json> rows) : path_(std::move(path)) {
  const std::string earlier = fs::exists(path_) ? read_file(path_) : "";
  if (earlier.empty()) {
    // Event {file_version = 3}. From version 2 on, TensorBoard heeds the restarts below.
    write_file(path_, as_record(event_at(0, bytes_field(3, "brain.Event:2"))));
  } else {
    const size_t whole = length_of_whole_records(earlier);
    if (whole == 0) refuse("{}: is not the run's TensorBoard file; move it away", path_.string());
    fs::resize_file(path_, whole);  // A kill may have cut the last record short.
  }
  file_.open(path_, std::ios::app | std::ios::binary);
  // Event {session_log = 7 {status = 1: START}} makes TensorBoard forget its step and all later ones, which a killed
  // run may have logged after its last save.
  const int64_t first_unknown = earlier.empty() || rows.empty() ? 0 : rows.back()["step"].get<int64_t>() + 1;
  append(event_at(first_unknown, bytes_field(7, integer_field(1, 1))));
  if (!earlier.empty()) return;
  for (const Json& row : rows) add(row);
}

void EventFile::add(const Json& row) {
  // Event {summary = 5}.
  const std::string summary = scalars_of(row, "train/") + scalars_of(row.value("val", Json::object()), "val/");
  append(event_at(row["step"], bytes_field(5, summary)));
}

void EventFile::append(const std::string& event) {
  if (!(file_ << as_record(event) << std::flush))
    fail("{}: cannot be written: {}", path_.string(), std::system_category().message(errno));
}

}  // namespace pathvg::train
