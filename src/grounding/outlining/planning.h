#pragma once

#include "data/splits/labelled_image.h"
#include "grounding/outlining/spec.h"

namespace pathvg::outlining {

/// Reads a new model's classes and scale off its labels. `mpp` is the scale that the user chose, or 0. With `earlier`,
/// the model that it starts from, it keeps that one's scale if that suits. Refuses labels that no model can learn from.
ObjectSpec plan_model(const std::vector<datasets::LabelledImage>& images, double mpp, const ObjectSpec* earlier);

/// Whether the image's labels say where the model's objects are absent, and not only where some are.
bool shows_background(const datasets::LabelledImage& image, const ObjectSpec& spec);

using ImageObjects = std::vector<std::vector<objects::Object>>;

/// Chooses the limits that do best on held-out images, and gives those images' objects under them. `find` runs the
/// model on the images.
std::pair<objects::Limits, ImageObjects> fit_limits(const ObjectSpec& spec,
                                                    const std::vector<datasets::LabelledImage>& images,
                                                    const std::function<ImageObjects(const objects::Limits&)>& find);

}  // namespace pathvg::outlining
