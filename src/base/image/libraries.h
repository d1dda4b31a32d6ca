#pragma once

namespace pathvg::image {

// These change settings of the whole process, so only a program's main function calls them.

/// Stops OpenCV from logging what pathvg reports itself, and from starting threads inside the loading threads.
void configure_opencv();

/// Stops libtiff from printing each of a scanner's private tags whenever OpenSlide opens a slide.
void configure_libtiff();

}  // namespace pathvg::image
