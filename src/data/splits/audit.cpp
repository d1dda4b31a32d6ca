#include "data/splits/audit.h"

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/prefetcher.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "base/image/image.h"
#include "data/splits/image_files.h"

namespace pathvg::datasets {
namespace {

struct ImageFacts {
  Size size;
  std::string digest;
  std::string problem;
};

ImageFacts inspect_file(const std::string& file) {
  try {
    return {image::size_of(image::read_image(file)), file_sha256(file), ""};
  } catch (const InputError& error) {
    return {{}, "", error.what()};
  }
}

std::map<std::string, ImageFacts> inspect_files(const Split& split, int workers) {
  std::map<std::string, ImageFacts> facts;
  for (const Annotation& row : split.rows) {
    // Indexing adds an empty entry, so that each distinct file is inspected once.
    if (!row.file.empty()) facts[row.file];
  }
  std::vector<std::string> files;
  for (const auto& entry : facts) files.push_back(entry.first);
  Prefetcher<ImageFacts> inspected(
      0, std::ssize(files), [&](int64_t index) { return inspect_file(files[index]); }, workers);
  Progress progress({split.name, "images", std::ssize(files)});
  for (int64_t done = 0; const std::string& file : files) {
    facts[file] = inspected.next();
    progress.update(++done);
  }
  return facts;
}

void inspect_boxes(Split& split, std::vector<Finding>& findings) {
  Finding tiny{"boxes_tiny", "boxes are under 2 pixels wide or high; are they fractions of the image?"};
  for (const Annotation& row : split.rows) {
    if (row.has_box() && row.kind == Kind::object && row.rings.empty() &&
        std::min(row.box.width(), row.box.height()) < 2)
      tiny.cases.push_back(split.place(row));
  }
  const auto places_of = [&](const std::vector<size_t>& rows) {
    std::vector<std::string> places;
    for (const size_t row : rows) places.push_back(split.place(split.rows[row]));
    return places;
  };
  const BoxFaults faults = fit_boxes(split);
  findings.push_back({.key = "boxes_outside",
                      .what = "boxes lie outside their image",
                      .is_fatal = true,
                      .cases = places_of(faults.outside)});
  findings.push_back({.key = "boxes_overhanging",
                      .what = "boxes overhang their image, and will be clipped",
                      .cases = places_of(faults.overhanging)});
  findings.push_back(tiny);
}

/// Identifies a row's image by its digest where that is known, so that a renamed copy counts as the same image.
std::string image_identity(const InspectedSplit& inspected, size_t row) {
  return inspected.digests[row].empty() ? base_name(inspected.split.rows[row].image) : inspected.digests[row];
}

}  // namespace

InspectedSplit inspect_images(Split split, const DataOptions& data, int workers, std::vector<Finding>& findings) {
  Finding clashing{"name_clashes", "paths fall on another's file", true};
  try {
    locate_images(split, data);
  } catch (const InputError& error) {
    clashing.cases.emplace_back(error.what());
  }
  std::map<std::string, ImageFacts> facts = inspect_files(split, workers);
  const ImageFaults faults = measure_images(split, [&](const std::string& file) {
    if (!facts[file].problem.empty()) throw InputError(facts[file].problem);
    return facts[file].size;
  });
  std::vector<std::string> digests;
  for (const Annotation& row : split.rows) digests.push_back(facts[row.file].digest);
  findings.push_back(clashing);
  findings.push_back({.key = "missing_images",
                      .what = "images are missing; set --data_root or --image_base",
                      .is_fatal = true,
                      .cases = faults.missing});
  findings.push_back(
      {.key = "unreadable_images", .what = "images cannot be read", .is_fatal = true, .cases = faults.unreadable});
  findings.push_back({.key = "wrong_sizes",
                      .what = "rows give another size than their image's",
                      .is_fatal = true,
                      .cases = faults.wrong_sizes});
  inspect_boxes(split, findings);
  return {std::move(split), std::move(digests)};
}

std::vector<Finding> find_overlap(const InspectedSplit& own, std::span<const InspectedSplit> others) {
  Finding images{"shared_images", "images are also in another split"};
  Finding groups{"shared_groups", "patients or slides are also in another split"};
  for (const InspectedSplit& other : others) {
    std::unordered_set<std::string> other_images;
    std::unordered_set<std::string> other_groups;
    for (size_t index = 0; const Annotation& row : other.split.rows) {
      other_images.insert(image_identity(other, index++));
      if (!row.group.empty()) other_groups.insert(row.group);
    }
    for (size_t index = 0; const Annotation& row : own.split.rows) {
      // Erasing a match means that each shared image or group is reported only once.
      if (other_images.erase(image_identity(own, index++)) > 0)
        images.cases.push_back(fmt::format("{}, in {}", row.image, other.split.name));
      if (other_groups.erase(row.group) > 0)
        groups.cases.push_back(fmt::format("{}, in {}", row.group, other.split.name));
    }
  }
  return {images, groups};
}

Finding find_truncated(const Split& split, const text::Tokenizer& tokenizer, int max_tokens, int knowledge_segments) {
  // The start and end markers take two of the tokens.
  const size_t room = max_tokens - 2;
  Finding truncated{"truncated_texts", fmt::format("texts are cut to {} pieces; --max_query_len sets that", room)};
  for (const Annotation& row : split.rows) {
    const auto check = [&](const std::string& text, const char* kind) {
      if (const size_t pieces = tokenizer.encode(text).size(); pieces > room)
        truncated.cases.push_back(fmt::format("{}: {} of {} pieces", split.place(row), kind, pieces));
    };
    for (const std::string& expression : row.expressions) check(expression, "an expression");
    for (size_t i = 0; i < row.knowledge.size() && std::cmp_less(i, knowledge_segments); ++i)
      check(row.knowledge[i], "knowledge");
  }
  return truncated;
}

Finding find_unknown_texts(const Split& split, const text::Tokenizer& tokenizer) {
  Finding unknown{"unknown_texts", "expressions are mostly unknown to the text encoder; are they in another language?"};
  for (const Annotation& row : split.rows) {
    for (size_t index = 0; index < row.expressions.size(); ++index) {
      const std::vector<int64_t> ids = tokenizer.encode(row.expressions[index]);
      const auto is_unknown = [&](int64_t id) { return tokenizer.is_unknown(id); };
      if (2 * std::ranges::count_if(ids, is_unknown) >= std::ssize(ids))
        unknown.cases.push_back(fmt::format("{}: expression {}", split.place(row), index + 1));
    }
  }
  return unknown;
}

Ambiguity measure_ambiguity(const Split& split) {
  std::unordered_map<std::string, std::map<std::array<double, 4>, size_t>> answers;
  for (const Annotation& row : split.rows) {
    std::string question = row.image;
    for (const std::string& text : texts_of(row)) {
      if (!trim(text).empty()) question += '\0' + ascii_lower(trim(text));
    }
    ++answers[question][{row.box.x1, row.box.y1, row.box.x2, row.box.y2}];
  }
  Ambiguity ambiguity;
  size_t answerable = 0;
  for (const auto& [question, boxes] : answers) {
    size_t commonest = 0;
    for (const auto& [box, count] : boxes) {
      commonest = std::max(commonest, count);
      if (boxes.size() > 1) ambiguity.rows += count;
    }
    if (boxes.size() > 1) ++ambiguity.groups;
    answerable += commonest;
  }
  ambiguity.ceiling = split.rows.empty() ? 1 : static_cast<double>(answerable) / static_cast<double>(split.rows.size());
  return ambiguity;
}

}  // namespace pathvg::datasets
