#include "data/importers/foreign_boxes.h"
#include "data/labels/phrases.h"
#include "data/slide/cohort.h"
#include "input_file.h"

/// The input serves as a table of boxes, of points, of phrases and of slides.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const fs::path file = named_input("a.csv", bytes);
  try_reading([&] { datasets::read_csv_boxes(file, {}); });
  try_reading([&] { datasets::read_csv_boxes(file, {.box_size = 4}); });
  try_reading([&] { datasets::Phrases(file).of("WBC"); });
  try_reading([&] { slide::list_slides({file}); });
  return 0;
}
