#pragma once

namespace pathvg {

/// Tunes the whole process for pathvg's work, as pathvg's own programs do: the allocator keeps freed memory for the
/// next image, cuDNN searches for its fastest kernels, and OpenCV and libtiff start no threads and print nothing.
///
/// Nothing in the library calls this. If you want it, call it first in your main function, before any use of LibTorch.
void tune_process();

}  // namespace pathvg
