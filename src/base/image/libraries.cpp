#include "base/image/libraries.h"

#include <opencv2/core/utility.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <tiffio.h>

namespace pathvg::image {

void configure_opencv() {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  cv::setNumThreads(0);
}

void configure_libtiff() { TIFFSetWarningHandler(nullptr); }

}  // namespace pathvg::image
