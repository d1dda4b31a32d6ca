#include "base/image/image.h"
#include "data/importers/foreign_boxes.h"
#include "input_file.h"

/// What comes before the input's first zero byte is a label file, and the rest is a list of classes and a data.yaml.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  named_input("train/images/a.png", image::encode_image_file(image::Image(4, 4, cv::Vec3b()), ".png"));
  const size_t end = std::min(bytes.find('\0'), size);
  named_input("train/labels/a.txt", bytes.substr(0, end));
  std::string description(bytes.substr(std::min(end + 1, size)));
  // A path must not lead the reader out of the scratch folder.
  std::erase_if(description, [](char letter) { return letter == '/' || letter == '.' || letter == '\\'; });
  for (const char* name : {"data.yaml", "classes.txt"})
    try_reading([&] { datasets::read_yolo_boxes(named_input(name, description), {}); });
  return 0;
}
