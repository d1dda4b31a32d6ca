#include "command_line.h"
#include "pathvg/app/commands.h"

int main(int argc, char** argv) {
  using namespace pathvg;
  return run_program(
      {"pathvg",
       "Finds the region of a pathology image that a sentence describes.",
       {
           command<TrainSettings>("train", "Train a model, or go on with a run that was stopped", run_train),
           command<EvalSettings>("eval", "Score a checkpoint, or another tool's predictions", run_eval),
           command<PredictSettings>("predict", "Find what a text describes in an image", run_predict),
           command<KnowledgeSettings>("knowledge", "Add sentences that explain each expression's terms to a split",
                                      run_knowledge),
           command<FetchWeightsSettings>("fetch weights",
                                         "Download a config's pretrained weights, for machines without a network",
                                         run_fetch_weights),
           command<SynthSettings>("synth", "Draw a synthetic data set", run_synth),
           command<BenchSettings>("bench", "Time loading, queries, evaluation and training on this machine", run_bench),
       }},
      argc, argv);
}
