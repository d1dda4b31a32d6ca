#include "data/metrics/object_report.h"

#include <algorithm>
#include <numeric>

#include "base/core/fail.h"
#include "base/output/pictures.h"
#include "data/slide/slide.h"

namespace pathvg::metrics {
namespace {

constexpr size_t worst_images_shown = 4;
constexpr size_t most_marks = 5000;

enum Fault : uint8_t { no_fault, missed, false_object, split_up, merged_in };
constexpr std::array fault_names{"right", "missed", "false", "split", "merged"};
constexpr std::array fault_colours{truth_colour, "#2979ff", "#ff1744", prediction_colour, "#00e5ff"};

using Marks = std::vector<std::pair<Fault, Shape>>;

/// A true object is split if two found ones lie mostly in it, and a found one is merged if two true ones do. Those
/// are marked in place of the misses and false objects that they account for.
Marks marks_of(const ImageMatch& match) {
  std::vector<Fault> of_truth(match.truth.size(), missed);
  std::vector<Fault> of_found(match.found.size(), false_object);
  for (const Pair& pair : match.pairs) of_truth[pair.truth] = of_found[pair.found] = no_fault;
  std::map<size_t, std::vector<size_t>> parts_of_truth;
  std::map<size_t, std::vector<size_t>> parts_of_found;
  for (const Overlap& one : match.by_points ? std::vector<Overlap>() : overlaps_between(match.truth, match.found)) {
    if (2 * one.shared > one.found_area) parts_of_truth[one.truth].push_back(one.found);
    if (2 * one.shared > one.true_area) parts_of_found[one.found].push_back(one.truth);
  }
  for (const auto& [truth, parts] : parts_of_truth) {
    if (parts.size() < 2) continue;
    of_truth[truth] = split_up;
    for (const size_t part : parts) of_found[part] = split_up;
  }
  for (const auto& [found, parts] : parts_of_found) {
    if (parts.size() < 2) continue;
    of_found[found] = merged_in;
    for (const size_t part : parts) of_truth[part] = merged_in;
  }
  Marks marks;
  for (size_t i = 0; i < of_truth.size(); ++i) {
    if (of_truth[i] == missed) marks.emplace_back(missed, *match.truth[i]);
  }
  for (size_t i = 0; i < of_found.size(); ++i) marks.emplace_back(of_found[i], match.found[i]->shape());
  return marks;
}

Html labelled_picture(const datasets::LabelledImage& image, const Html& marks, const Html& caption) {
  const Box extent{0, 0, 1.0 * image.size.width, 1.0 * image.size.height};
  Html shown = html("<p>The image cannot be read.</p>");
  failure_of_item(image.file, [&] { shown = slide::window_picture(slide::Slide(image.file), extent, 1200, marks); });
  return html("<figure>{}<figcaption>{}: {}</figcaption></figure>", shown, datasets::base_name(image.name), caption);
}

Html key_of(std::string_view colour, const std::string& words) {
  return html(R"( <span class="key" style="background:{}"></span>{})", colour, words);
}

Html errors_picture(const datasets::LabelledImage& image, const ImageMatch& match) {
  std::array<size_t, fault_names.size()> counts{};
  Html marks;
  for (size_t drawn = 0; const auto& [fault, shape] : marks_of(match)) {
    ++counts[fault];
    if (drawn++ < most_marks) marks += shape_mark(shape, fault_colours[fault], fault == no_fault ? 0.8 : 1.5);
  }
  Html caption;
  for (size_t fault = 0; fault < (match.by_points ? size_t{split_up} : counts.size()); ++fault)
    caption += key_of(fault_colours[fault], fmt::format("{} {}", counts[fault], fault_names[fault]));
  return labelled_picture(image, marks, caption);
}

Html tissue_pictures(const datasets::LabelledImage& image, std::span<const objects::Object> found,
                     std::span<const objects::ObjectClass> classes) {
  Html truth;
  Html given;
  Html keys;
  for (size_t number = 0; number < classes.size(); ++number) {
    if (classes[number].kind != Kind::tissue) continue;
    keys += key_of(css_colour(number), classes[number].text);
    for (const Region& region : image.regions) {
      if (text::text_key(region.text) == text::text_key(classes[number].text))
        truth += shape_mark(region, css_colour(number));
    }
    for (const objects::Object& object : found) {
      if (std::cmp_equal(object.class_number, number)) given += shape_mark(object.shape(), css_colour(number));
    }
  }
  return html("{}{}", labelled_picture(image, truth, html("labelled{}", keys)),
              labelled_picture(image, given, html("found")));
}

Html worst_images(const ScoredObjects& split) {
  const std::vector<ImageScore>& scores = split.scores.images();
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t image) { return scores[image].overall(); });
  order.resize(std::min(order.size(), worst_images_shown));
  Html pictures;
  for (const size_t number : order) {
    const datasets::LabelledImage& image = split.images[number];
    if (scores[number].objects.targets + scores[number].objects.found > 0)
      pictures += errors_picture(image, ImageMatch(image, split.found[number], split.scores.classes()));
    if (scores[number].labelled_pixels > 0)
      pictures += tissue_pictures(image, split.found[number], split.scores.classes());
  }
  return html(R"(<h3>The worst images</h3><div class="charts">{}</div>)", pictures);
}

}  // namespace

void write_object_report(const fs::path& path, const std::string& source, std::span<const ScoredObjects> splits) {
  Html body;
  for (const ScoredObjects& split : splits) {
    Html contents = html_table(split.scores.summary_cells(split.name));
    contents += html_table(split.scores.text_cells());
    for (const bool of_tissue : {false, true}) {
      if (const Cells cells = split.scores.confusion_cells(of_tissue); !cells.empty())
        contents += html("<h3>Confusion matrix</h3>{}", html_table(cells));
    }
    contents += worst_images(split);
    body += section(
        split.name,
        "In percent. Outlines match at an IoU above 0.5, and points within 3 µm. F1 counts the matches, and PQ is F1 "
        "times their mean IoU. The count error is how far an image's count is off, on average.",
        contents);
  }
  write_page(path, "Evaluation", source, body);
}

}  // namespace pathvg::metrics
