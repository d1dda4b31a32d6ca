#include "apps/viewing/actions.h"
#include "input_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const fs::path file = named_input("a.log", {reinterpret_cast<const char*>(data), size});
  try_reading([&] {
    auto [recordings, failures] = viewing::read_logs({file});
    const viewing::GivenFacts given{.size = {8000, 6000}, .objective = 40, .screen_width = 1200};
    for (const viewing::ViewedSlide& viewed : viewing::gather_by_slide(std::move(recordings), given, failures)) {
      viewing::find_actions(viewed, {});
      viewing::dwell_map(viewed, {}, {8, 6});
    }
  });
  return 0;
}
