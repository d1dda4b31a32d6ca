#pragma once

#include <string>
#include <vector>

#include "pathvg/core/json.h"
#include "pathvg/datasets/options.h"
#include "pathvg/dist/options.h"
#include "pathvg/grounding/options.h"
#include "pathvg/device/options.h"
#include "pathvg/slide/options.h"
#include "pathvg/train/options.h"

namespace pathvg {

// Each command has a struct that declares its settings, and a function that takes those which were given, as a
// JSON object. Results go to standard output. This header needs no LibTorch.

/// The flags of the released Python tool that train and eval also take, and do not list.
std::vector<std::string> released_train_flags();
std::vector<std::string> released_eval_flags();

struct TrainSettings {
  std::string config;
  std::string output_dir;
  std::string resume;
  std::string init_from;
  std::string vocab;
  DataOptions data;
  TrainOptions train;
  ModelOptions model;
  PretrainedOptions pretrained;
  InputOptions input;
  AugmentationOptions augmentation;
  RuntimeOptions runtime;
  DistOptions dist;

  void declare(OptionSet& set);
};
void run_train(const Json& flags);

struct EvalSettings {
  std::string resume;
  std::string predictions;
  std::string config;
  std::string output_dir;
  std::string compare;
  int batch_size = 0;
  bool text_alone = false;
  LoadOptions load;
  DataOptions data;
  RuntimeOptions runtime{.precision = "fp32"};
  DistOptions dist;

  void declare(OptionSet& set);
};
void run_eval(const Json& flags);

struct PredictSettings {
  std::string resume;
  std::string image;
  std::vector<std::string> text;
  std::string queries;
  std::string output_dir;
  std::string config;
  int top_k = 1;
  bool json = false;
  LoadOptions load;
  RuntimeOptions runtime;

  void declare(OptionSet& set);
};
void run_predict(const Json& flags);

struct SearchSettings {
  std::string resume;
  std::string slide;
  std::vector<std::string> text;
  std::string output_dir;
  std::string config;
  std::string features;
  double features_gb = 20;
  int batch_size = 0;
  int imsize = 0;
  SearchOptions search;
  RuntimeOptions runtime;
  DistOptions dist;

  void declare(OptionSet& set);
};
void run_search(const Json& flags);

struct CheckSettings {
  std::string config;
  std::string text_encoder = PretrainedOptions().text_encoder;
  int num_workers = 4;
  bool json = false;
  DataOptions data;
  InputOptions input;

  void declare(OptionSet& set);
};
void run_check(const Json& flags);

struct ImportSettings {
  std::string coco;
  std::string csv;
  std::string parquet;
  std::string slide;
  std::string output_dir;
  std::string image_base;
  std::string text_key;
  std::string group_key;
  std::string group_pattern;
  std::string geojson;
  double val_share = 0.1;
  double test_share = 0.2;
  int seed = 0;
  bool skip_invalid = false;
  CuttingOptions cutting;

  void declare(OptionSet& set);
};
void run_import(const Json& flags);

struct ExportSettings {
  std::string resume;
  std::string output;
  std::string vocab;

  void declare(OptionSet& set);
};
void run_export(const Json& flags);

struct KnowledgeSettings {
  std::string input_jsonl;
  std::string output_jsonl;
  std::string glossary;
  std::string learn_from;
  std::string endpoint;
  std::string llm;
  std::string cache;
  int timeout = 120;
  int retries = 4;

  void declare(OptionSet& set);
};
void run_knowledge(const Json& flags);

struct FetchWeightsSettings {
  std::string config;
  PretrainedOptions pretrained;

  void declare(OptionSet& set);
};
void run_fetch_weights(const Json& flags);

struct FetchRefpathSettings {
  std::string output_dir = "data/RefPath";

  void declare(OptionSet& set);
};
void run_fetch_refpath(const Json& flags);

struct SynthSettings {
  std::string output_dir;
  std::string slide;
  SynthesisOptions synthesis;
  SyntheticSlideOptions drawn_slide;

  void declare(OptionSet& set);
};
void run_synth(const Json& flags);

struct BenchSettings {
  std::string config;
  std::string resume;
  std::string vocab;
  std::string data_root;
  std::string tasks = "load,query,query10,eval,train";
  int batch_size = 4;
  int repeats = 5;
  int batches = 1;
  bool loading = true;
  bool random_weights = false;
  bool profile = false;
  bool json = false;
  RuntimeOptions runtime;

  void declare(OptionSet& set);
};
void run_bench(const Json& flags);

struct ConvertSettings {
  std::string input_jsonl;
  std::string output_pth;
  std::string image_base;
  std::string knowledge_from;
  bool skip_invalid = false;

  void declare(OptionSet& set);
};
void run_convert(const Json& flags);

}  // namespace pathvg
