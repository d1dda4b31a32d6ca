#include <nlohmann/json.hpp>

#include "input_file.h"
#include "pathvg/datasets/foreign_boxes.h"
#include "pathvg/datasets/search_record.h"
#include "pathvg/net/chat.h"
#include "pathvg/slide/outlines.h"

/// The input serves as a split, a COCO file, GeoJSON, a search's record and a chat server's reply.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const fs::path file = input_file(data, size);
  try_reading([&] { datasets::read_split(file); });
  try_reading([&] { datasets::read_coco_boxes(file, {}); });
  try_reading([&] { slide::read_outlines(file, {}, 4); });
  try_reading([&] { datasets::SearchRecord::read(file); });
  try {
    net::parse_chat_reply(std::string(bytes));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
