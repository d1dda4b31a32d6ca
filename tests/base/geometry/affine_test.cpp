#include "base/geometry/affine.h"

#include "support/files.h"

namespace pathvg {
namespace {

TEST(Warp, MovesABoxAndAPolygonAlike) {
  const Box box{0.125, 0.25, 0.5, 0.375};
  EXPECT_EQ(warp(box, Affine::turn({.flip_x = true})), (Box{0.5, 0.25, 0.875, 0.375}));
  EXPECT_EQ(warp(box, Affine::turn({.transpose = true, .flip_y = true})), (Box{0.25, 0.5, 0.375, 0.875}));
  const Shape triangle = warp(Shape::polygon({{{0, 0}, {4, 0}, {0, 2}}}), {{0, -2, 10, 2, 0, 0}});
  EXPECT_EQ(triangle.box, (Box{6, 0, 10, 8}));
  EXPECT_TRUE(triangle.contains({9, 2}));
  EXPECT_FALSE(triangle.contains({7, 7}));
}

}  // namespace

}  // namespace pathvg
