#pragma once

namespace pathvg {

/// Stops glibc from giving freed pages back: activations are made again each step, and each page would cost a fault.
void keep_freed_memory();

/// Replaces LibTorch's CPU allocator with one whose freed blocks fit the next tensor of their size. It is for our own
/// programs, before their first convolution: a host program's scratch memory could be freed by the wrong allocator.
void use_block_allocator();

}  // namespace pathvg
