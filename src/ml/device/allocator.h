#pragma once

namespace pathvg::device {

/// Stops glibc from returning freed memory to the system. Activations are allocated again in every step, and each page
/// that had been returned would cost a page fault.
void keep_freed_memory();

/// Replaces LibTorch's CPU allocator with one that can reuse a freed block for the next tensor of the same size. Call
/// it only in pathvg's own programs, before their first convolution: in a host program, scratch memory that already
/// exists could be freed by the wrong allocator.
void use_block_allocator();

}  // namespace pathvg::device
