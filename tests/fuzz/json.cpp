#include <nlohmann/json.hpp>

#include "base/net/chat.h"
#include "data/importers/foreign_boxes.h"
#include "data/regions/outlines.h"
#include "data/regions/search_record.h"
#include "input_file.h"

/// The input serves as a split, a COCO file, GeoJSON, a search's record and a chat server's reply.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const fs::path file = input_file(data, size);
  try_reading([&] { datasets::read_split(file); });
  try_reading([&] { datasets::read_coco_boxes(file, {}); });
  try_reading([&] { regions::read_outlines(file, {}, 4); });
  try_reading([&] { regions::SearchRecord::read(file); });
  try {
    net::parse_chat_reply(std::string(bytes));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
