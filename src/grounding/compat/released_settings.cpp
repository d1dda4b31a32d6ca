#include "grounding/compat/released_settings.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "data/splits/data_set.h"
#include "grounding/compat/python_config.h"
#include "grounding/models/options.h"

namespace pathvg::compat {
namespace {

const std::map<std::string, std::string> renamed_settings{{"img_size", "imsize"},
                                                          {"bert_model", "text_encoder"},
                                                          {"bert_enc_num", "text_layers"},
                                                          {"batch_size_val", "batch_size_test"}};

/// The released settings of which we support only one value.
const std::map<std::string, std::string> fixed_settings{
    {"dilation", "false"},      {"position_embedding", "sine"}, {"pre_norm", "false"},      {"num_queries", "1"},
    {"bert_output_dim", "768"}, {"bert_output_layers", "12"},   {"loss_loc", "loss_boxes"}, {"box_xyxy", "false"},
    {"freeze_param_names", ""}, {"freeze_losses", ""},          {"other_loss_coefs", ""},   {"start_epoch", "0"},
    {"eval", "false"},          {"collate_fn", "collate_fn"},   {"dist_url", "env://"}};

const std::vector<std::string> ignored_settings = split(
    "local_rank world_size checkpoint_best checkpoint_latest pin_memory cache_images dec_layers no_aux_loss "
    "backbone_path bert_token_mode save_pred_path enable_batch_accum use_env",
    ' ');

const std::vector<std::string> ignored_in_eval = split(
    "lr lr_backbone lr_vis_enc lr_bert weight_decay epochs lr_drop clip_max_norm freeze_epochs checkpoint_step "
    "load_weights_path seed backbone enc_layers dim_feedforward hidden_dim dropout nheads bbox_loss_coef "
    "giou_loss_coef",
    ' ');

constexpr const char* built_model_config = R"(
decoder = dict(
    type='VisualDenstanglingPrototype', num_queries=1, query_dim=256, return_intermediate=True, num_extra_layers=1,
    extra_layer=dict(
        type='DiscriminativeFeatEncLayer', d_model=256, img_query_with_pos=False,
        img2text_attn_args=dict(type='MultiheadAttention', embed_dim=256, num_heads=8, dropout=0.1),
        discrimination_coef_settings=dict(
            text_proj=dict(input_dim=256, hidden_dim=256, output_dim=256, num_layers=1),
            img_proj=dict(input_dim=256, hidden_dim=256, output_dim=256, num_layers=1),
            scale=1.0, sigma=0.5, pow=2.0)))
)";

void check_model_config(const Json& given, const Json& built, const std::string& place) {
  if (!given.is_object() || !built.is_object()) {
    if (given != built) refuse("{} is {}, but pathvg builds only {}", place, excerpt(given), excerpt(built));
    return;
  }
  for (const auto& [key, value] : given.items()) {
    const std::string inner = fmt::format("{}.{}", place, key);
    if (!built.contains(key)) refuse("{} is no part of the model that pathvg builds", inner);
    check_model_config(value, built[key], inner);
  }
}

/// The command line passes the released tool's flags as lists of words, of which the last counts.
Json last_word(const Json& value) { return value.is_array() && !value.empty() ? value.back() : value; }

/// A value's text without quotes and brackets, so that a flag and a config spell it alike. A whole number has no
/// fraction.
std::string spelling_of(const Json& value) {
  std::string text = ascii_lower(json_line(value));
  std::erase_if(text,
                [](char letter) { return std::string_view("\"'[]{}() \n").find(letter) != std::string_view::npos; });
  const std::optional<double> number = parse_number(text);
  return number ? fmt::format("{:g}", *number) : text;
}

void use_hub_for_absent_detr(Json& settings) {
  const Json weights = settings.value("load_weights_path", Json());
  if (!weights.is_string() || datasets::base_name(weights.get<std::string>()) != "detr-r50.pth" ||
      fs::exists(weights.get<std::string>()))
    return;
  settings["load_weights_path"] = grounding::PretrainedOptions().load_weights_path;
  log_warning("{} does not exist; the hub's DETR-R50, {}, stands for it", weights.get<std::string>(),
              grounding::PretrainedOptions().load_weights_path);
}

}  // namespace

std::vector<std::string> released_train_flags() {
  std::vector<std::string> names = ignored_settings;
  names.emplace_back("freeze_modules");
  for (const auto* table : {&renamed_settings, &fixed_settings}) {
    for (const auto& [name, value] : *table) names.push_back(name);
  }
  return names;
}

std::vector<std::string> released_eval_flags() {
  std::vector<std::string> names = released_train_flags();
  names.insert(names.end(), ignored_in_eval.begin(), ignored_in_eval.end());
  names.insert(names.end(), {"batch_size_test", "resume"});
  return names;
}

Json from_released_settings(const Json& given) {
  Json ours = Json::object();
  for (const auto& [key, value] : given.items()) {
    const std::string spelled = spelling_of(value);
    if (fixed_settings.contains(key)) {
      if (spelled != fixed_settings.at(key))
        refuse("{} is {}, but pathvg has only the released tool's default for it; leave it out", key,
               excerpt(last_word(value)));
    } else if (key == "freeze_modules") {
      if (!spelled.empty() && spelled != "backbone")
        refuse("freeze_modules can hold only 'backbone'; a rate of 0 freezes another part");
    } else if (key == "model_config") {
      check_model_config(value, parse_python_config(built_model_config), key);
    } else if (renamed_settings.contains(key)) {
      if (!given.contains(renamed_settings.at(key))) ours[renamed_settings.at(key)] = last_word(value);
    } else if (std::ranges::count(ignored_settings, key) == 0 && !value.is_null()) {
      ours[key] = value;
    }
  }
  if (given.value("freeze_modules", Json()) == Json::array()) ours["freeze_epochs"] = 0;
  if (ours.value("text_encoder", Json()) == "bert-base-uncased" && given.contains("bert_model") &&
      !fs::exists("bert-base-uncased"))
    ours["text_encoder"] = grounding::PretrainedOptions().text_encoder;
  use_hub_for_absent_detr(ours);
  return ours;
}

Json from_released_eval_flags(const Json& flags) {
  Json ours = flags;
  ours.erase("eval");
  if (ours.erase("resume") > 0 && !ours.emplace("checkpoint", last_word(flags["resume"])).second)
    refuse("give either --checkpoint or --resume");
  ours = from_released_settings(ours);
  if (ours.contains("batch_size_test")) ours.update({{"batch_size", last_word(ours["batch_size_test"])}});
  for (const char* key : {"batch_size_test", "text_encoder", "text_layers"}) ours.erase(key);
  for (const std::string& key : ignored_in_eval) {
    if (ours.erase(key) > 0) log_info("--{} is for training, and has no effect here", key);
  }
  return ours;
}

bool is_python_config(const fs::path& path) { return ascii_lower(path.extension().string()) == ".py"; }

Json read_python_config(const fs::path& path) {
  const std::string text = read_file(path);
  return within(path.string(), [&] {
    Json config = {{"dataset", "pathology2"},
                   {"batch_size", 32},
                   {"freeze_phrase", true},
                   {"aug_expression", false},
                   {"precision", "tf32"}};
    if (fs::is_directory("split/data")) config.update({{"data_root", "data"}, {"split_root", "split/data"}});
    config.update(from_released_settings(parse_python_config(text)));
    if (config["dataset"].is_string() && datasets::is_transcp_set(config["dataset"]))
      config.emplace("knowledge_segments", 0);
    return config;
  });
}

}  // namespace pathvg::compat
