#include "ml/encoders/pretrained_vit.h"

#include <nlohmann/json.hpp>

#include <array>
#include <optional>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "ml/encoders/vit_layouts.h"
#include "ml/encoders/weight_files.h"
#include "ml/nn/initialization.h"
#include "ml/nn/weights.h"

namespace pathvg::encoders {
namespace {

using Colours = image::ColourStatistics;

constexpr Colours half_colours{{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
constexpr Colours bioptimus_colours{{0.707223F, 0.578729F, 0.703617F}, {0.211883F, 0.230117F, 0.177517F}};
constexpr Colours hibou_colours{{0.7068F, 0.5755F, 0.722F}, {0.195F, 0.2316F, 0.1816F}};
constexpr Colours lunit_colours{{0.70322989F, 0.53606487F, 0.66096631F}, {0.21716536F, 0.26081574F, 0.20723464F}};
constexpr Colours clip_colours{{0.48145466F, 0.4578275F, 0.40821073F}, {0.26862954F, 0.26130258F, 0.27577711F}};

/// What a model's card says, and its files may not. A timm config may even hold ImageNet's colours only because the
/// architecture's defaults were saved with it.
struct ModelCard {
  const char* repository;  ///< The last part of its hub id, or the end of that, in lower case.
  const char* trident_name;
  std::optional<Colours> colours = {};
  Pooling pooling = Pooling::class_token;
  double centre_share = 1;
};

const ModelCard* find_card(const std::string& repository) {
  static const std::vector<ModelCard> cards{{"uni", "uni_v1"},
                                            {"uni2-h", "uni_v2"},
                                            {"virchow", "virchow", {}, Pooling::class_and_mean},
                                            {"virchow2", "virchow2", {}, Pooling::class_and_mean},
                                            {"h-optimus-0", "hoptimus0", bioptimus_colours},
                                            {"h-optimus-1", "hoptimus1", bioptimus_colours},
                                            {"h0-mini", "h0-mini", bioptimus_colours},
                                            {"prov-gigapath", "gigapath", {}, Pooling::class_token, 224.0 / 256},
                                            {"phikon-v2", "phikon_v2"},
                                            {"hibou-b", "hibou_b", hibou_colours},
                                            {"hibou-l", "hibou_l", hibou_colours},
                                            {"midnight", "midnight12k", half_colours, Pooling::class_and_mean},
                                            {".kaiko_ai_towards_large_pathology_fms", "", half_colours},
                                            {".lunit_dino", "", lunit_colours}};
  const std::string name = ascii_lower(repository);
  const auto found = std::ranges::find_if(cards, [&](const ModelCard& card) {
    return card.repository[0] == '.' ? name.ends_with(card.repository) : name == card.repository;
  });
  return found == cards.end() ? nullptr : &*found;
}

std::optional<Colours> colours_in(const Json& config, const char* mean, const char* deviation) try {
  if (!config.contains(mean) || !config.contains(deviation)) return std::nullopt;
  const auto triple = [](const Json& value) {
    return (value.is_number() ? Json{value, value, value} : value).get<std::array<float, 3>>();
  };
  const Colours colours{triple(config[mean]), triple(config[deviation])};
  if (std::ranges::min(colours.deviation) <= 0 || std::ranges::max(colours.mean) > 1)
    refuse("{} must be at most 1, and {} above 0", mean, deviation);
  return colours;
} catch (const Json::exception&) {
  refuse("{} and {} must be three numbers each", mean, deviation);
}

/// The colours that the repository's own files give.
std::optional<Colours> stated_colours(const net::Repository& repository, const Json& config,
                                      std::vector<fs::path>& files) {
  if (config.contains("pretrained_cfg"))
    return within(files[0].string(), [&] { return colours_in(config["pretrained_cfg"], "mean", "std"); });
  // transformers 5 saves a CLIP processor's settings for images inside the second of these files.
  for (const char* name : {"preprocessor_config.json", "processor_config.json"}) {
    const std::optional<fs::path> file = repository.find(name);
    if (!file) continue;
    files.push_back(*file);
    const Json whole = read_json(*file);
    const Json& settings = whole.contains("image_processor") ? whole["image_processor"] : whole;
    if (settings.contains("do_normalize") && settings["do_normalize"] == false) return Colours{{0, 0, 0}, {1, 1, 1}};
    return within(file->string(), [&] { return colours_in(settings, "image_mean", "image_std"); });
  }
  return std::nullopt;
}

/// Only the hub vouches for a name. A folder says which model it holds in a file, since its own name may be anything.
const ModelCard* card_of(const net::Repository& repository, const std::string& source,
                         const std::optional<Colours>& stated) {
  if (repository.is_from_hub()) return find_card(repository.name());
  if (const std::optional<fs::path> file = repository.find("hub_id.txt"))
    return find_card(fs::path(trim(strip_bom(read_file(*file)))).filename());
  const ModelCard* card = find_card(repository.name());
  if (card == nullptr) return nullptr;
  const bool has_own_colours = card->colours && (!stated || stated->mean != card->colours->mean ||
                                                 stated->deviation != card->colours->deviation);
  if (has_own_colours || card->pooling != Pooling::class_token || card->centre_share != 1)
    refuse(
        "{}: the folder has the name of a model whose colours, pooling or crop are not in its files; if it is that "
        "model, write its hub id into a file hub_id.txt there, and otherwise rename the folder",
        source);
  return card;
}

Colours assumed_colours(const std::string& source, const VitOptions& options) {
  log_warning("{}: does not say how to normalise colours, so {}'s mean and deviation are used", source,
              options.input_norm ? "CLIP" : "ImageNet");
  return options.input_norm ? clip_colours : Colours();
}

}  // namespace

PretrainedVit PretrainedVit::open(const std::string& source) {
  const net::Repository repository(source);
  PretrainedVit vit{.source = source, .name = repository.name(), .files = {repository.file("config.json")}};
  const Json config = read_json(vit.files[0]);
  // This comes before the weights, which may be gigabytes to download.
  within(source + ": config.json", [&] { check_vit_config(config); });
  const std::optional<Colours> stated = stated_colours(repository, config, vit.files);
  const ModelCard* card = card_of(repository, source, stated);
  const std::vector<fs::path> weight_files = repository.weights();
  std::ranges::copy(weight_files, std::back_inserter(vit.files));
  const TensorMap foreign = read_weight_files(weight_files);
  auto [options, weights] = within(source, [&] { return convert_vit(config, foreign); });
  vit.options = options;
  vit.weights = std::move(weights);

  // DINOv2 ends its training at 518 pixels, but it and the models made from it are used at 224.
  const int trained_size = options.grid * options.patch;
  vit.imsize = trained_size == 518 ? 224 : trained_size;
  if (card != nullptr && card->colours) {
    vit.colours = *card->colours;
  } else {
    vit.colours = stated ? *stated : assumed_colours(source, options);
  }
  if (card != nullptr) std::tie(vit.pooling, vit.centre_share) = std::pair(card->pooling, card->centre_share);
  if (card != nullptr && *card->trident_name != '\0') vit.name = card->trident_name;
  return vit;
}

Vit PretrainedVit::load() const {
  const nn::SkipInitialization replaced;
  return within(source, [&] {
    Vit vit(options);
    nn::copy_weights(weights, nn::weights_of(*vit));
    vit->eval();
    return vit;
  });
}

}  // namespace pathvg::encoders
