#pragma once

#include <string>

#include "pathvg/core/json.h"
#include "pathvg/data/options.h"
#include "pathvg/dist/options.h"
#include "pathvg/models/options.h"
#include "pathvg/nn/options.h"
#include "pathvg/train/options.h"

namespace pathvg {

// Each command has a struct that declares its settings, and a function that takes those which were given, as a
// JSON object. Results go to standard output. This header needs no LibTorch.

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
  std::string vocab;
  int batch_size = 8;
  int imsize = 0;
  bool text_alone = false;
  DataOptions data;
  RuntimeOptions runtime{.precision = "fp32"};
  DistOptions dist;

  void declare(OptionSet& set);
};
void run_eval(const Json& flags);

struct PredictSettings {
  std::string resume;
  std::string image;
  std::string text;
  std::string config;
  std::string vocab;
  int top_k = 1;
  int imsize = 0;
  bool json = false;
  RuntimeOptions runtime;

  void declare(OptionSet& set);
};
void run_predict(const Json& flags);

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

struct SynthSettings {
  std::string output_dir;
  SynthesisOptions synthesis;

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
