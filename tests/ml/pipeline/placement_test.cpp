#include "ml/pipeline/placement.h"

#include <gtest/gtest.h>

namespace pathvg {
namespace {

TEST(Placement, RoundsHalfToEvenAndGoesBack) {
  const pipeline::Placement placement = pipeline::Placement::centred({724, 1024}, 640, 640);
  EXPECT_EQ(placement.scaled, (Size{452, 640}));
  EXPECT_EQ(placement.left, 94);
  const Box box{10, 20, 700, 900};
  EXPECT_NEAR(iou(placement.to_image(placement.to_canvas(box)), box), 1, 1e-12);
  EXPECT_EQ(placement.to_image({0, 0, 1, 1}), (Box{0, 0, 724, 1024}));
}

}  // namespace
}  // namespace pathvg
