#include "base/geometry/box_index.h"

#include "base/geometry/geometry.h"
#include "support/files.h"
#include "support/random_values.h"

namespace pathvg {
namespace {

TEST(BoxIndex, FindsEveryBoxThatTouchesAndFewOthersBesideAHugeOne) {
  Random random(1, Stream::tiling);
  std::vector<Box> boxes{{0, 0, 1e5, 1e5}};
  for (int cell = 0; cell < 500; ++cell)
    boxes.push_back(shifted(random_box({40, 40}, random), random.uniform(0, 900), random.uniform(0, 900)));
  BoxIndex index;
  for (size_t id = 0; id < boxes.size(); ++id) index.insert(boxes[id], id);
  for (size_t id = 0; id < boxes.size(); ++id) {
    const std::set<size_t> near = index.near(boxes[id]);
    EXPECT_TRUE(id == 0 || near.size() < 30);
    for (size_t other = 0; other < boxes.size(); ++other)
      ASSERT_TRUE(near.contains(other) || intersection(boxes[id], boxes[other]).area() == 0);
  }
}

}  // namespace
}  // namespace pathvg
