#include "ml/tiles/embedding.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "ml/device/runtime_scope.h"
#include "ml/dist/rank_runtime.h"
#include "ml/tiles/vit_tile_encoder.h"

namespace pathvg::tiles {
namespace {

std::vector<slide::ListedSlide> slides_to_embed(const EmbedSettings& settings) {
  const std::vector<fs::path> sources(settings.slide.begin(), settings.slide.end());
  std::ranges::for_each(sources, require_readable);
  if (const fs::path& region = settings.grid.tissue.region; !region.empty()) require_readable(region);
  return slide::list_slides(sources);
}

encoders::Pooling chosen_pooling(EmbedSettings::Pooling asked, const encoders::PretrainedVit& pretrained) {
  if (asked == EmbedSettings::Pooling::encoders_own) return pretrained.pooling;
  return asked == EmbedSettings::Pooling::class_token ? encoders::Pooling::class_token
                                                      : encoders::Pooling::class_and_mean;
}

/// With "auto", a folder keeps the precision that it began with. Otherwise the rounding would go with the machine that
/// embedded a slide, and so perhaps with its hospital.
device::RuntimeOptions runtime_for_folder(const EmbedSettings& settings, const dist::Group& group) {
  device::RuntimeOptions options = settings.runtime;
  const std::string earlier = group.from_main([&] { return precision_of_files_in(settings.output_dir); });
  if (options.precision == device::Precision::automatic && !earlier.empty())
    OptionSet(options).assign({{"precision", earlier}});
  return options;
}

}  // namespace

void EmbedSettings::declare(OptionSet& set) {
  set.begin_group("Embedding");
  set.add("encoder", &encoder,
          "A vision transformer, such as MahmoodLab/UNI: a Hugging Face id, which may end in @ and a revision, or a "
          "folder");
  set.add("slide", &slide, slide::slides_help);
  set.add("output_dir", &output_dir, "Folder for the features, which gets an .h5 file for each slide");
  set.add("pooling", &pooling, {"auto", "class", "class+mean"},
          "A tile's vector is the class token, or that and the mean of the patch tokens; auto is what the encoder's "
          "makers use");
  set.add("imsize", &imsize, "Scale tiles to this size; 0 is the encoder's own").range(0, 4096);
  set.add("batch_size", &batch_size, "Tiles that the encoder takes at once; 0 is 8 on each CPU thread and 32 on a GPU")
      .range(0, 1024);
  set.add("json", &json, "Print a JSON object in place of the table");
  grid.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

std::vector<EmbeddedSlide> embed_slides(const EmbedSettings& settings, const dist::Group& group) {
  const std::vector<slide::ListedSlide> slides = slides_to_embed(settings);
  const device::Runtime runtime = dist::choose_rank_runtime(runtime_for_folder(settings, group), group);
  const device::RuntimeScope scope(runtime);
  auto pretrained = encoders::PretrainedVit::open(settings.encoder);
  const encoders::Pooling pooling = chosen_pooling(settings.pooling, pretrained);
  const TileEncoder encoder = vit_tile_encoder(pretrained, {pooling, settings.imsize, settings.batch_size}, runtime);
  pretrained.weights.clear();
  const char* pooling_name = pooling == encoders::Pooling::class_token ? "class" : "class+mean";
  const int64_t width = encoders::embedding_width(pretrained.options, pooling);
  log_info("{}: {} numbers for each tile ({}), from {} pixels with the colour mean {}", settings.encoder, width,
           pooling_name, encoder.collator.canvas(), pretrained.colours.mean);
  const std::string weights = group.from_main([&] { return digest_of(pretrained); });
  const std::string key =
      fmt::format("{} {} {} {}", weights, pooling_name, encoder.collator.canvas(), device::precision_name(runtime));
  const SlideEmbedder embedder(
      {.grid = settings.grid,
       .folder = settings.output_dir,
       .encoder_name = pretrained.name,
       .encoder_source =
           fs::is_directory(settings.encoder) ? fs::absolute(settings.encoder).string() : settings.encoder,
       .pooling_name = pooling_name,
       .width = width,
       .encoder_key = key,
       .weights_digest = weights},
      encoder);
  for (const slide::ListedSlide& slide : slides) embedder.refuse_other_recipe(slide);
  make_folder(settings.output_dir);

  std::vector<EmbeddedSlide> results;
  const auto embed = std::bind_front(&SlideEmbedder::embed, &embedder);
  for (auto& [result, failure] : slide::for_each_slide(slides, embed, dist::turns_of(group))) {
    if (!failure.empty()) result = {.status = "failed", .error = failure};
    result.slide = slides[results.size()].path;
    result.file = embedder.file_of(slides[results.size()]);
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace pathvg::tiles
