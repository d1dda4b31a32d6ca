#include "pathvg/grounding/options.h"

#include "pathvg/core/strings.h"

namespace pathvg {
namespace {

bool names_a_source(const std::string& value) { return !value.empty() && ascii_lower(value) != "none"; }

}  // namespace

void ModelOptions::declare(OptionSet& set) {
  set.begin_group("Model");
  set.add("model", &model, "Which model").choices(model_names());
  set.add("backbone", &backbone, "Which ResNet").choices({"resnet10", "resnet18", "resnet34", "resnet50", "resnet101"});
  set.add("backbone_width", &backbone_width, "Channels of its stem; pretrained weights have 64").range(1, 256);
  set.add("hidden_dim", &hidden_dim, "Width of the transformers, a multiple of 4 and of nheads").range(4, 2048);
  set.add("nheads", &nheads, "Their attention heads").range(1, 64);
  set.add("dim_feedforward", &dim_feedforward, "Width of their feed-forward layers").range(1, 8192);
  set.add("enc_layers", &enc_layers, "Transformer layers over the image alone").range(0, 48);
  set.add("fusion_layers", &fusion_layers, "Transformer layers over image and text together").range(1, 48);
  set.add("dropout", &dropout, "Every dropout rate, the text encoder's too").range(0, 0.9);
  set.add("gru_dim", &gru_dim, "transcp: width of each direction of the phrase GRU").range(1, 2048);
  set.add("prototypes", &prototypes, "transcp: rows of the prototype bank").range(1, 65536);
  set.add("prototype_dim", &prototype_dim, "transcp: width of a prototype").range(1, 4096);
  set.add("head_dim", &head_dim, "dense: channels at strides 16 and 8").range(1, 1024);
}

void PretrainedOptions::declare(OptionSet& set) {
  set.begin_group("Pretrained weights");
  set.add("load_weights_path", &load_weights_path, "DETR or ResNet weights: a hub id, folder or file, or none");
  set.add("text_encoder", &text_encoder,
          "A BERT-shaped model: a hub id or folder; none trains a small one with the training split's words");
  set.add("text_layers", &text_layers, "Use only its first layers; 0 is all, or 2 without a pretrained encoder")
      .range(0, 48);
}

void LoadOptions::declare(OptionSet& set) {
  set.begin_group("Checkpoint");
  set.add("vocab", &vocab, "A vocab.txt for a released checkpoint; by default bert-base-uncased's");
  set.add("imsize", &imsize, "dense: another canvas size than in training").range(0, 4096);
  set.add("max_query_len", &max_query_len, "Tokens kept of each sentence; 0 is as in training").range(0, 512);
  set.add("knowledge_segments", &knowledge_segments,
          "Knowledge sentences read; 0 for a text-only checkpoint that does not say so, -1 as in training")
      .range(-1, 16);
}

bool PretrainedOptions::has_visual_weights() const { return names_a_source(load_weights_path); }

bool PretrainedOptions::has_text_encoder() const { return names_a_source(text_encoder); }

}  // namespace pathvg
