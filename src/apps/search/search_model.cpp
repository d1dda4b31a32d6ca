#include "apps/search/search_model.h"

#include "apps/search/box_question.h"
#include "apps/search/tile_question.h"
#include "base/core/digest.h"
#include "grounding/compat/released_file.h"
#include "ml/tiles/vit_tile_encoder.h"

namespace pathvg::search {
namespace {

SearchModel load_dense_model(const SearchModelSource& source, const device::Runtime& runtime,
                             const dist::Group& group) {
  const grounding::Checkpoint checkpoint = compat::open_checkpoint(source.checkpoint);
  check_searchable(checkpoint);
  const auto model = checkpoint.load_for_inference({.vocab = {}, .imsize = source.imsize}, runtime.dtype);
  model->to(runtime.device);
  const auto question = [=](std::span<const std::string> texts, const SearchOptions& options) {
    return box_question(model, texts, options, runtime, source.batch_size);
  };
  return {.question = question,
          .name = checkpoint.path(),
          .digest = group.from_main([&] { return file_sha256(checkpoint.path()); }),
          .trained_texts = model->spec().trained_texts};
}

SearchModel load_clip_model(const SearchModelSource& source, const device::Runtime& runtime, const dist::Group& group) {
  // The text tower comes first, so that a model without one is refused before its weights are downloaded.
  const auto text_tower = std::make_shared<encoders::PretrainedClipText>(source.encoder);
  const auto image_tower = encoders::PretrainedVit::open(source.encoder);
  const tiles::TileEncoder encoder =
      tiles::vit_tile_encoder(image_tower, {.imsize = source.imsize, .batch_size = source.batch_size}, runtime);
  const auto question = [=](std::span<const std::string> texts, const SearchOptions& options) {
    return tile_question(encoder, *text_tower, texts, options);
  };
  return {question, source.encoder, group.from_main([&] { return tiles::digest_of(image_tower); })};
}

}  // namespace

std::string SearchModel::features_key(const Question& asked) const {
  const device::Runtime& runtime = asked.encoder.runtime;
  return fmt::format("{} {} {} {}", digest, asked.encoder.collator.canvas(), c10::toString(runtime.dtype),
                     runtime.bfloat16);
}

SearchModel load_search_model(const SearchModelSource& source, const device::Runtime& runtime,
                              const dist::Group& group) {
  return source.encoder.empty() ? load_dense_model(source, runtime, group) : load_clip_model(source, runtime, group);
}

}  // namespace pathvg::search
