#include "apps/reports/finished_model.h"
#include "apps/review/conversation.h"
#include "commands/settings.h"
#include "data/splits/options.h"
#include "grounding/compat/released_file.h"
#include "grounding/outlining/network.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/tensors/pth.h"

namespace pathvg::commands {
namespace {

struct ExportSettings {
  fs::path checkpoint;
  fs::path output;
  fs::path vocab;
  fs::path review;
  std::vector<std::string> slide;

  void declare(OptionSet& set);
};

/// Without the paths of the machine that trained it.
Json shareable_config(Json config) {
  datasets::DataOptions data;
  for (const std::string& key : OptionSet(data).names()) config.erase(key);
  for (const char* key : {"init_from", "vocab", "val_split", "master_addr", "record"}) config.erase(key);
  for (const char* key : {"backbone", "load_weights_path", "text_encoder"}) {
    if (config.value(key, Json()).dump().starts_with("\"/")) config.erase(key);
  }
  return config;
}

void export_model(const ExportSettings& settings) {
  const std::string extension = ascii_lower(settings.output.extension().string());
  if (extension != ".safetensors" && extension != ".pth")
    refuse("{}: must end in .safetensors or .pth", settings.output.string());
  if (fs::exists(settings.output)) refuse("{}: exists; remove it, or name another --output", settings.output.string());
  if (const fs::path file = nn::checkpoint_file(settings.checkpoint);
      !tensors::is_pth_file(file) && reports::ReportModelSpec::describes(tensors::read_safetensors(file).metadata)) {
    if (extension == ".pth")
      refuse("{}: a model of reports can be exported only as .safetensors", settings.output.string());
    return reports::export_report_model(file, settings.output);
  }
  if (outlining::is_object_model(settings.checkpoint)) {
    if (extension == ".pth")
      refuse("{}: an objects model can be exported only as .safetensors", settings.output.string());
    const auto network = outlining::load_object_model(settings.checkpoint);
    const Json config = nn::stored_config(nn::read_checkpoint(nn::checkpoint_file(settings.checkpoint)));
    return tensors::write_safetensors(
        settings.output, nn::checkpoint_contents(*network, network->spec.to_metadata(), shareable_config(config)));
  }
  const grounding::Checkpoint checkpoint = compat::open_checkpoint(settings.checkpoint);
  grounding::ModelSpec spec = checkpoint.spec(settings.vocab);
  // The checkpoint holds the foundation encoder's weights, so the folder that they came from is only a label.
  if (spec.options.backbone.starts_with('/'))
    spec.options.backbone = "./" + fs::path(spec.options.backbone).filename().string();
  const auto model = checkpoint.load(spec);
  if (extension == ".pth") {
    compat::write_released_file(settings.output, *model);
  } else {
    grounding::write_checkpoint(settings.output, *model, shareable_config(checkpoint.config()));
  }
}

void export_conversations(const ExportSettings& settings) {
  std::vector<datasets::ProposalFolder> folders = datasets::read_proposal_folders(
      settings.review, slide::list_slides({settings.slide.begin(), settings.slide.end()}));
  size_t cases = 0;
  for (datasets::ProposalFolder& folder : folders) {
    const fs::path name =
        folder.folder == settings.review ? fs::path(slide::stem_of(folder.slide)) : folder.folder.filename();
    cases += review::write_conversation(datasets::Review(std::move(folder)), settings.output / name) > 0 ? 1 : 0;
  }
  if (cases == 0) refuse("{}: has no accepted region; accept some with pathvg review", settings.review.string());
  log_info("{} of {} slides have accepted regions, and each of those has a conversation", cases, folders.size());
}

void ExportSettings::declare(OptionSet& set) {
  set.add("checkpoint", &checkpoint, "The model to export: a checkpoint, a run's folder, or a released .pth file");
  set.add("output", &output,
          "A new .safetensors file or, for transcp, a .pth file that the released code loads; with --review, a folder");
  set.add("vocab", &vocab, grounding::vocab_help);
  set.add("review", &review,
          "In place of a model: a reviewed folder, whose cases are written as Pathology-CoT conversations");
  set.add("slide", &slide, moved_slides_help);
}

Json run_export(const Call& call) {
  const auto settings = settings_from<ExportSettings>(call.flags);
  if (settings.review.empty()) require(!settings.checkpoint.empty(), "checkpoint");
  if (!settings.review.empty() && !settings.checkpoint.empty()) refuse("give either --checkpoint or --review");
  require(!settings.output.empty(), "output");
  settings.review.empty() ? warn_of_unused(settings, "slide", "without --review")
                          : warn_of_unused(settings, "vocab", "with --review");
  settings.review.empty() ? export_model(settings) : export_conversations(settings);
  call.print("{}\n", settings.output.string());
  return settings.output;
}

}  // namespace

Command export_command() {
  return {"export",
          "Write a checkpoint's weights to share, or a review's cases as conversations",
          "--checkpoint runs/first --output model.safetensors",
          "",
          declared<ExportSettings>(),
          run_export};
}

}  // namespace pathvg::commands
