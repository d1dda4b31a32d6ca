// ASAP's and Aperio ImageScope's annotations. Both count level-0 pixels from the corner of the whole image.

#include <cmath>
#include <numbers>
#include <set>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/core/xml.h"
#include "data/regions/outline_list.h"

namespace pathvg::regions {
namespace {

std::string attribute_text(pugi::xml_node node, const char* name) {
  return std::string(trim(node.attribute(name).value()));
}

Ring points_under(pugi::xml_node parent, const char* element) {
  Ring points;
  for (const pugi::xml_node point : parent.children(element))
    points.emplace_back(xml_number(point.attribute("X").value(), "X"), xml_number(point.attribute("Y").value(), "Y"));
  return points;
}

void add_asap_annotation(pugi::xml_node annotation, size_t number, OutlineList& list) {
  Outline labels;
  labels.feature = number;
  labels.prefers_class = true;
  const std::string name = attribute_text(annotation, "Name");
  const std::string unnumbered = name.substr(0, name.find_last_not_of("0123456789 _") + 1);
  if (!unnumbered.empty() && unnumbered != "Annotation") labels.name = name;
  if (const std::string group = attribute_text(annotation, "PartOfGroup"); group != "None")
    labels.classification = group;
  const std::string type = ascii_lower(attribute_text(annotation, "Type"));
  Ring points = points_under(annotation.child("Coordinates"), "Coordinate");
  if (type == "dot" || type == "pointset") {
    list.add_points(labels, points);
  } else if (type == "measurement" || points.size() < 3) {
    list.leave_out("measurements and unfinished outlines");
  } else {
    list.add_polygon(labels, {std::move(points)});
  }
}

/// CAMELYON outlines the normal tissue inside a tumour in the group Exclusion or, in its first files, _2.
bool is_asap_exclusion(const Outline& outline) {
  return ascii_lower(outline.classification) == "exclusion" || outline.classification == "_2";
}

/// ImageScope stores an ellipse as two opposite corners of the rectangle around it.
Ring ellipse_between(cv::Point2d one, cv::Point2d other) {
  constexpr int steps = 64;
  const cv::Point2d radii = (other - one) / 2;
  Ring ring;
  for (int step = 0; step < steps; ++step) {
    const double angle = 2 * std::numbers::pi * step / steps;
    ring.push_back(one + radii + cv::Point2d(radii.x * std::cos(angle), radii.y * std::sin(angle)));
  }
  return ring;
}

/// A layer's name, or else what its first attribute says, where MoNuSAC and others keep the class.
std::string class_of_layer(pugi::xml_node layer) {
  const pugi::xml_node attribute = layer.child("Attributes").child("Attribute");
  const std::string name = attribute_text(layer, "Name");
  // ImageScope numbers its layers itself, and such a name is only the last resort.
  const bool is_automatic = name.starts_with("Layer ") && parse_number(name.substr(6));
  for (const std::string& text :
       {is_automatic ? "" : name, attribute_text(attribute, "Value"), attribute_text(attribute, "Name"), name}) {
    if (!text.empty() && text != "Description") return text;
  }
  return "";
}

void add_imagescope_region(pugi::xml_node region, size_t number, OutlineList& list) {
  constexpr int ellipse = 2;
  constexpr int arrow = 3;
  constexpr int ruler = 4;
  Outline labels;
  labels.feature = number;
  labels.name = attribute_text(region, "Text");
  labels.description = attribute_text(region.child("Attributes").child("Attribute"), "Value");
  labels.classification = class_of_layer(region.parent().parent());
  const int type = region.attribute("Type").as_int();
  Ring points = points_under(region.child("Vertices"), "Vertex");
  if (points.size() == 1 || attribute_text(region, "GeoShape") == "Points") {
    list.add_points(labels, points);
  } else if (type == ellipse && points.size() == 2) {
    list.add_polygon(labels, {ellipse_between(points[0], points[1])});
  } else if (type == arrow || type == ruler || points.size() < 3) {
    list.leave_out("arrows and rulers");
  } else {
    list.add_polygon(labels, {std::move(points)});
  }
}

}  // namespace

void read_xml_outlines(const fs::path& path, OutlineList& list) {
  const std::string bytes = read_file(path);
  if (bytes.find("<ndpviewstate") != std::string::npos) refuse_ndpa(path);
  within(path.string(), [&] {
    const pugi::xml_document document = parse_xml(bytes);
    size_t number = 0;
    const auto add = [&](auto add_node, pugi::xml_node node) {
      ++number;
      within(fmt::format("feature {}", number), [&] { add_node(node, number, list); });
    };
    if (!document.child("ASAP_Annotations") && !document.child("Annotations"))
      refuse("is neither ASAP's nor ImageScope's XML, since it starts with <{:.40}>; for Pascal VOC, use import --voc",
             document.document_element().name());
    for (const pugi::xml_node annotation :
         document.child("ASAP_Annotations").child("Annotations").children("Annotation"))
      add(add_asap_annotation, annotation);
    list.make_holes(0, is_asap_exclusion);
    for (const pugi::xml_node layer : document.child("Annotations").children("Annotation")) {
      const size_t first = list.size();
      std::set<size_t> negative;
      for (const pugi::xml_node region : layer.child("Regions").children("Region")) {
        add(add_imagescope_region, region);
        if (region.attribute("NegativeROA").as_bool()) negative.insert(number);
      }
      list.make_holes(first, [&](const Outline& outline) { return negative.contains(outline.feature); });
    }
  });
}

}  // namespace pathvg::regions
