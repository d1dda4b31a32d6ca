#include "grounding/models/options.h"

#include "base/core/strings.h"
#include "grounding/models/model.h"

namespace pathvg::grounding {
namespace {

bool names_a_source(const std::string& value) { return !value.empty() && ascii_lower(value) != "none"; }

}  // namespace

void ModelOptions::declare(OptionSet& set) {
  set.begin_group("Model");
  std::vector<std::string> kinds = models().names();
  kinds.emplace_back(objects_model);
  set.add("model", &model, "The kind of model; objects gives outlines, and the others boxes").choices(kinds);
  set.add("backbone", &backbone, "The network that reads the image")
      .choices(encoders::backbones().names())
      .or_else(
          "the Hugging Face id or the folder of a vision transformer, such as facebook/dinov2-small; for objects, that "
          "or none");
  set.add("backbone_width", &backbone_width,
          "Channels of a ResNet's first layer, where pretrained ones have 64, or of the feature pyramid over a vision "
          "transformer, or of the first layer of objects")
      .range(1, 256);
  set.add(
         "pyramid_scale", &pyramid_scale,
         "For a vision transformer: the finest feature map has this many positions along a patch's side; 2 suits small "
         "targets, and 1 is faster")
      .range(1, 2);
  set.add("hidden_dim", &hidden_dim, "Width of the transformers, a multiple of 4 and of nheads").range(4, 2048);
  set.add("nheads", &nheads, "Attention heads in each transformer layer").range(1, 64);
  set.add("dim_feedforward", &dim_feedforward, "Width of the transformers' feed-forward layers").range(1, 8192);
  set.add("enc_layers", &enc_layers, "Transformer layers over the image alone").range(0, 48);
  set.add("fusion_layers", &fusion_layers, "Transformer layers over image and text together").range(1, 48);
  set.add("dropout", &dropout, "The dropout rate in the whole model, the text encoder included").range(0, 0.9);
  set.add("gru_dim", &gru_dim, "For transcp: width of each direction of the GRU that sums up the text").range(1, 2048);
  set.add("prototypes", &prototypes, "For transcp: the number of prototypes in its bank").range(1, 65536);
  set.add("prototype_dim", &prototype_dim, "For transcp: width of a prototype").range(1, 4096);
  set.add("head_dim", &head_dim, "For dense: channels of the layers that propose boxes").range(1, 1024);
  set.add("presence_weight", &presence_weight,
          "For dense over a vision transformer, trained with absent texts: a confidence falls by up to this fraction "
          "if the whole image does not look like those that hold the text")
      .range(0, 1);
}

void PretrainedOptions::declare(OptionSet& set) {
  set.begin_group("Pretrained weights");
  set.add("load_weights_path", &load_weights_path,
          "Pretrained DETR or ResNet weights: a Hugging Face id, a folder, a file, or none; a vision "
          "transformer brings its own");
  set.add("text_encoder", &text_encoder,
          "A pretrained BERT-like model: a Hugging Face id or a folder; none trains a small one on the training "
          "split's words");
  set.add("text_layers", &text_layers,
          "Use only this many of the text encoder's layers; 0 is all, or 2 without a pretrained encoder")
      .range(0, 48);
}

void LoadOptions::declare(OptionSet& set) {
  set.begin_group("Checkpoint");
  set.add("vocab", &vocab, vocab_help);
  set.add("imsize", &imsize, "For dense: scale images to this size; 0 is the size used in training").range(0, 4096);
  set.add("max_query_len", &max_query_len, "Tokens kept of each sentence; 0 is as in training").range(0, 512);
  set.add("knowledge_segments", &knowledge_segments,
          "Knowledge sentences to read; -1 is as in training, and 0 suits a released checkpoint that was trained "
          "without")
      .range(-1, 16);
}

bool ModelOptions::has_foundation_encoder() const {
  return !encoders::backbones().contains(backbone) && names_a_source(backbone);
}

bool PretrainedOptions::has_visual_weights() const { return names_a_source(load_weights_path); }

bool PretrainedOptions::has_text_encoder() const { return names_a_source(text_encoder); }

}  // namespace pathvg::grounding
