#pragma once

#include "data/objects/object.h"

namespace pathvg::objects {

/// At half a micron a pixel: a band of stroma, a tumour cell in it, and three lymphocytes further and further away.
inline Findings few_cells() {
  Findings findings{{{"Lymphocyte", Kind::object, "Nucleus"},
                     {"Tumor cell", Kind::object, "Nucleus"},
                     {"Stroma", Kind::tissue},
                     {"Carcinoma in situ", Kind::tissue}}};
  const auto add = [&](int class_number, const Box& box, float stain) {
    Object& object = findings.objects.emplace_back(
        Object{.score = 1, .class_number = class_number, .features = std::string(3, static_cast<char>(100 * stain))});
    object.set_shape({box, Shape::rectangle(box).rings, findings.classes[class_number].kind}, 0.5);
    object.measurements[dab] = stain;
  };
  add(2, {0, 0, 200, 100}, 0);
  add(1, {0, 0, 20, 20}, 0.6F);
  add(0, {115, 5, 125, 15}, 0.1F);
  add(0, {116, 35, 126, 45}, 0.3F);
  add(0, {400, 0, 414, 14}, 0);
  return findings;
}

}  // namespace pathvg::objects
