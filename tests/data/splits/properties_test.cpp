// Rules that hold for any input, tried on seeded random ones.
#include <ATen/ops/arange.h>

#include "base/core/csv.h"
#include "base/geometry/geometry.h"
#include "data/splits/split.h"
#include "grounding/compat/pth_split.h"
#include "ml/pipeline/placement.h"
#include "ml/tensors/safetensors.h"
#include "support/files.h"
#include "support/random_values.h"

namespace pathvg {
namespace {

class Property : public testing::Test {
 protected:
  static constexpr int tries = 300;

  Size any_size() { return {random.integer(2, 5000), random.integer(2, 5000)}; }

  datasets::Annotation any_row() {
    datasets::Annotation row;
    row.image = "images/" + random_text(random) + ".jpg";
    row.size = any_size();
    row.box = random_box(row.size, random);
    row.expressions = {random_text(random), random_text(random)};
    row.knowledge = {random_text(random), random_text(random), random_text(random)};
    row.group = random_text(random);
    row.mpp = random.uniform(0.1, 2);
    return row;
  }

  Random random{1, Stream::synthesis};
  Scratch scratch;
};

TEST_F(Property, ABoxComesBackFromTheCanvas) {
  for (int i = 0; i < tries; ++i) {
    const Size image{random.integer(500, 5000), random.integer(500, 5000)};
    const int canvas = 32 * random.integer(2, 32);
    const pipeline::Placement placement =
        pipeline::Placement::centred(image, random.integer(canvas / 2, canvas), canvas);
    const Box box = random_box(image, random);
    EXPECT_LT(largest_difference(placement.to_image(placement.to_canvas(box)), box), 1e-6);
    EXPECT_EQ(placement.to_image({-1, -1, 2, 2}), (Box{0, 0, 1.0 * image.width, 1.0 * image.height}));
  }
}

TEST_F(Property, OverlapIsSymmetricAndSurvivesScalingAndShifting) {
  for (int i = 0; i < tries; ++i) {
    const Size image = any_size();
    const Box a = random_box(image, random);
    const Box b = random_box(image, random);
    const double factor = random.uniform(0.1, 10);
    const auto moved = [&](const Box& box) { return shifted(scaled(box, factor), 77, -5); };
    EXPECT_DOUBLE_EQ(iou(a, b), iou(b, a));
    EXPECT_NEAR(iou(moved(a), moved(b)), iou(a, b), 1e-9);
    EXPECT_EQ(intersection(hull(a, b), a), a);
    EXPECT_EQ(clip(a, image), a);
  }
}

TEST_F(Property, RowsSurviveJsonlAndPth) {
  std::vector<datasets::Annotation> rows;
  std::string lines;
  for (int i = 0; i < tries; ++i) lines += json_line(datasets::annotation_to_json(rows.emplace_back(any_row())));
  const datasets::Split jsonl = datasets::read_split(scratch.write("a.jsonl", lines));
  std::vector<datasets::Annotation> converted;
  std::ranges::transform(rows, std::back_inserter(converted), datasets::as_pth_row);
  compat::write_pth_rows(scratch / "a.pth", converted);
  const datasets::Split pth = datasets::read_split(scratch / "a.pth", compat::read_pth_or_jsonl_rows);
  const auto fields = [](const datasets::Annotation& row) {
    return std::tie(row.image, row.size, row.box, row.expressions, row.knowledge, row.group, row.mpp);
  };
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(fields(jsonl.rows.at(i)), fields(rows[i]));
    const datasets::Annotation& read = pth.rows.at(i);
    EXPECT_EQ(std::tie(read.image, read.expressions[0], read.knowledge),
              std::tie(rows[i].image, rows[i].expressions[0], rows[i].knowledge));
    EXPECT_LT(largest_difference(read.box, rows[i].box), 2);  // Corner and side are each cut to whole pixels.
  }
}

TEST_F(Property, TensorsSurviveSafetensors) {
  constexpr std::array types{at::kFloat, at::kDouble, at::kBFloat16, at::kHalf, at::kLong, at::kInt, at::kByte};
  tensors::Safetensors written;
  for (int i = 0; i < tries; ++i) {
    const int64_t rows = random.integer(0, 5);
    const int64_t columns = random.integer(0, 5);
    const Tensor tensor = at::arange(i, i + rows * columns).to(random.pick(types)).view({rows, columns});
    written.tensors[random_text(random)] = random.chance(0.5) ? tensor.t() : tensor;
    written.metadata[random_text(random)] = random_text(random);
  }
  tensors::write_safetensors(scratch / "a", written);
  const tensors::Safetensors read = tensors::read_safetensors(scratch / "a");
  EXPECT_EQ(read.metadata, written.metadata);
  for (const auto& [name, tensor] : written.tensors) {
    EXPECT_EQ(read.tensors.at(name).scalar_type(), tensor.scalar_type());
    EXPECT_TRUE(read.tensors.at(name).equal(tensor)) << name;
  }
}

TEST_F(Property, QuotedFieldsSurviveCsv) {
  std::vector<CsvRecord> written(tries);
  std::string text;
  for (CsvRecord& record : written) {
    for (int left = random.integer(1, 4); left > 0; --left) {
      text += '"';
      for (const char letter : record.emplace_back(random_text(random))) text.append(letter == '"' ? 2 : 1, letter);
      text += left > 1 ? "\"," : "\"\r\n";
    }
  }
  std::vector<CsvRecord> read;
  read_csv(text, ',', [&](const CsvRecord& record, size_t) { return !read.emplace_back(record).empty(); });
  EXPECT_EQ(read, written);
}

}  // namespace
}  // namespace pathvg
