#include "data/objects/watershed.h"

#include <array>
#include <numeric>
#include <vector>

namespace pathvg::objects {
namespace {

/// The foreground's pixels, the deepest first.
std::vector<int> by_depth(const cv::Mat1b& depth) {
  const uint8_t* values = depth[0];
  const auto total = static_cast<int>(depth.total());
  std::array<int, 256> starts{};
  for (int pixel = 0; pixel < total; ++pixel) {
    if (values[pixel] > 0) ++starts[255 - values[pixel]];
  }
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  std::vector<int> order(starts[255]);
  for (int pixel = 0; pixel < total; ++pixel) {
    if (values[pixel] > 0) order[starts[255 - values[pixel]]++] = pixel;
  }
  return order;
}

/// The peaks so far, numbered from 1 as they appear, and so from the highest down.
struct Peaks {
  int find(int peak) {
    while (parent[peak] != peak) peak = parent[peak] = parent[parent[peak]];
    return peak;
  }

  int add(int its_height) {
    height.push_back(its_height);
    return parent.emplace_back(static_cast<int>(parent.size()));
  }

  std::vector<int> parent{0};
  std::vector<int> height{0};
};

}  // namespace

cv::Mat1i separate_objects(const cv::Mat1b& depth, int least_dip) {
  // A frame of background gives every pixel four neighbours.
  cv::Mat1b framed;
  cv::copyMakeBorder(depth, framed, 1, 1, 1, 1, cv::BORDER_CONSTANT | cv::BORDER_ISOLATED, 0);
  cv::Mat1i labels = cv::Mat1i::zeros(framed.size());
  const uint8_t* height = framed[0];
  int* label = labels[0];
  const std::vector<int> order = by_depth(framed);
  Peaks peaks;
  for (const int pixel : order) {
    const std::array neighbours{pixel - 1, pixel + 1, pixel - framed.cols, pixel + framed.cols};
    int uphill = 0;  // A pixel of the frame.
    for (const int neighbour : neighbours) {
      if (label[neighbour] != 0 && height[neighbour] > height[uphill]) uphill = neighbour;
    }
    int own = uphill == 0 ? peaks.add(height[pixel]) : peaks.find(label[uphill]);
    for (const int neighbour : neighbours) {
      if (label[neighbour] == 0 || label[neighbour] == own) continue;
      const int other = peaks.find(label[neighbour]);
      if (const int lower = std::max(own, other); peaks.height[lower] - height[pixel] < least_dip)
        own = peaks.parent[lower] = std::min(own, other);
    }
    label[pixel] = own;
  }
  for (const int pixel : order) label[pixel] = peaks.find(label[pixel]);
  return labels(cv::Rect({1, 1}, depth.size()));
}

}  // namespace pathvg::objects
