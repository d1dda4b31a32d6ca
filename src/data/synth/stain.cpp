#include "data/synth/stain.h"

#include <opencv2/core.hpp>

namespace pathvg::synth {

void restain_as_ihc(image::Image& image) {
  // The columns of `stains` are the red, green and blue optical densities of haematoxylin, eosin and DAB.
  const cv::Matx33d stains(0.65, 0.07, 0.27, 0.70, 0.99, 0.57, 0.29, 0.11, 0.78);
  // `exchange` turns eosin into half as much haematoxylin, and haematoxylin into 1.2 times as much DAB.
  const cv::Matx33d exchange(0, 0.5, 0, 0, 0, 0, 1.2, 0, 0);
  cv::Mat1f densities(1, 256);
  for (int level = 0; level < 256; ++level) densities(level) = -std::log(static_cast<float>(level + 1) / 256);
  cv::Mat values;
  cv::LUT(image, densities, values);
  cv::transform(values, values, -(stains * exchange * stains.inv()));
  cv::exp(values, values);
  values.convertTo(image, CV_8U, 256, -1);
}

}  // namespace pathvg::synth
