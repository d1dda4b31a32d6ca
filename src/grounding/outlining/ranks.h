#pragma once

#include "data/splits/labelled_image.h"
#include "grounding/outlining/finder.h"
#include "ml/dist/group.h"

namespace pathvg::outlining {

// Running one objects model on several ranks. Every rank must make each call.

/// Gives every rank a copy of the main rank's network, on its own device. The other ranks pass null.
std::shared_ptr<ObjectNetwork> share_network(std::shared_ptr<ObjectNetwork> network, const dist::Group& group,
                                             const device::Runtime& runtime);

/// The objects of each image, on every rank. The ranks take the images in turn, and call `between_images` equally
/// often.
std::vector<std::vector<objects::Object>> find_in_images(const ObjectFinder& finder,
                                                         std::span<const datasets::LabelledImage> images,
                                                         const dist::Group& group,
                                                         const std::function<void()>& between_images);

}  // namespace pathvg::outlining
