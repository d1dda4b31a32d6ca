#include "command_line.h"
#include "pathvg/api/commands.h"

int main(int argc, char** argv) {
  using namespace pathvg;
  return run_program(
      {"pathvg",
       "Finds the region of a pathology image that a sentence describes.",
       {
           command<TrainSettings>("train", "Train a model, or go on with a run that was stopped", run_train,
                                  released_train_flags()),
           command<EvalSettings>("eval", "Score a checkpoint, or another tool's predictions", run_eval,
                                 released_eval_flags()),
           command<PredictSettings>("predict", "Find what a text describes in an image", run_predict),
           command<SearchSettings>("search", "Find and rank what a text describes in whole slides", run_search),
           command<CheckSettings>("check", "Look for faults in a data set before training on it", run_check),
           command<ImportSettings>("import", "Make splits from COCO, CSV, parquet, or slides annotated in QuPath",
                                   run_import),
           command<ExportSettings>("export", "Write a checkpoint's weights, to share or for the released code",
                                   run_export),
           command<KnowledgeSettings>("knowledge", "Add sentences that explain each expression's terms to a split",
                                      run_knowledge),
           command<FetchRefpathSettings>("fetch refpath", "Download RefPath", run_fetch_refpath),
           command<FetchWeightsSettings>("fetch weights", "Download a config's pretrained weights, for use offline",
                                         run_fetch_weights),
           command<SynthSettings>("synth", "Draw a synthetic data set or slide", run_synth),
           command<BenchSettings>("bench", "Time loading, queries, evaluation and training on this machine", run_bench),
       }},
      argc, argv);
}
