#include "data/importers/foreign_boxes.h"
#include "data/regions/outlines.h"
#include "input_file.h"

/// The input serves as ASAP's, ImageScope's and Pascal VOC's XML.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const fs::path file = named_input("a.xml", bytes);
  try_reading([&] { regions::read_outlines(file, {}, 4); });
  try_reading([&] { datasets::read_voc_boxes(file, {}); });
  return 0;
}
