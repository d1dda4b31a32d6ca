#include "commands/train.h"

#include <numeric>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/output/output_folder.h"
#include "commands/settings.h"
#include "data/splits/folds.h"
#include "data/splits/image_files.h"
#include "data/splits/questions.h"
#include "data/splits/validation_split.h"
#include "grounding/compat/pth_split.h"
#include "grounding/compat/released_file.h"
#include "grounding/infer/sharded.h"
#include "grounding/task/grounding_task.h"
#include "grounding/task/starting_model.h"
#include "grounding/task/training_report.h"
#include "ml/device/runtime_scope.h"
#include "ml/dist/rank_runtime.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/train/schedule.h"
#include "ml/train/training_scope.h"

namespace pathvg::commands {
namespace {

/// The settings of the run that --resume names, with its folder as the output folder.
Json resumed_settings(const TrainSettings& given, bool names_output_dir) {
  const fs::path file = fs::is_directory(given.resume) ? given.resume / nn::last_checkpoint_name : given.resume;
  Json stored = train::SavedTraining::read(file).config;
  const fs::path folder = fs::absolute(file).parent_path();
  if (std::error_code absent; names_output_dir && !fs::equivalent(folder, given.output_dir, absent))
    refuse("a run resumes in its own folder; leave out --output_dir, or start a new run with --init_from");
  if (file.filename() != nn::last_checkpoint_name)
    refuse("{}: to resume from it, put it in a folder as {}", file.string(), nn::last_checkpoint_name);
  stored["output_dir"] = folder.string();
  // How many processes there are, and where they meet, belongs to the job and not to the run.
  dist::DistOptions job;
  for (const std::string& key : OptionSet(job).names()) stored.erase(key);
  return stored;
}

/// Whether a detector goes on learning from a set of its own classes, which is then labelled as fully as its first one.
bool continues_detector(const grounding::Checkpoint& checkpoint, const datasets::DataOptions& data) try {
  if (checkpoint.config().value("exhaustive", Json()) != true) return false;
  const text::TrainedTexts taught = checkpoint.spec().trained_texts;
  const datasets::Split train = datasets::DataSet(data, compat::read_pth_or_jsonl_rows).open_split(data.train_split);
  std::error_code absent;
  return fs::equivalent(checkpoint.config().value("data_root", ""), data.data_root, absent) ||
         std::ranges::all_of(datasets::trained_texts(train).commonest,
                             [&](const auto& text) { return taught.find(text.first).has_value(); });
} catch (const InputError&) {
  return false;  // Training meets the same fault, and reports it.
}

/// A run that starts from weights takes their architecture. Once it has been saved, it no longer needs that file.
Json inherited_architecture(const TrainSettings& given) {
  const fs::path last = given.output_dir / nn::last_checkpoint_name;
  const fs::path source = fs::exists(last) ? last : given.init_from;
  // Only the first machine needs the file. The others learn the architecture from its rank.
  if (given.init_from.empty() || !fs::exists(source)) return Json::object();
  const grounding::Checkpoint checkpoint = compat::open_checkpoint(source);
  grounding::ModelOptions model = checkpoint.model_options();
  pipeline::InputOptions input = checkpoint.input_options();
  Json architecture = OptionSet(model).values();
  architecture.update(OptionSet(input).values());
  architecture["exhaustive"] = source == last ? checkpoint.config().value("exhaustive", Json(false))
                                              : Json(continues_detector(checkpoint, given.data));
  return architecture;
}

/// The settings as the run stores them: usable from any working folder, and wherever the run's own folder moves.
Json settings_to_store(TrainSettings settings, const device::Runtime& runtime) {
  if (settings.runtime.precision == device::Precision::automatic)
    settings.runtime.precision = runtime.bfloat16 ? device::Precision::bf16 : device::Precision::fp32;
  datasets::DataOptions& data = settings.data;
  for (fs::path* folder : {&data.data_root, &data.split_root, &data.image_base}) {
    if (!folder->empty()) *folder = fs::weakly_canonical(fs::absolute(*folder));
  }
  for (std::string* split : {&data.train_split, &data.test_split, &settings.grounding.val_split}) {
    if (!fs::path(*split).has_extension() || !fs::is_regular_file(*split)) continue;
    // A split in the data's folder moves with it.
    const fs::path file = fs::weakly_canonical(fs::absolute(*split));
    const fs::path inside = file.lexically_relative(data.split_root.empty() ? data.data_root : data.split_root);
    *split = *inside.begin() == ".." ? file : inside;
  }
  Json config = OptionSet(settings).values();
  for (const char* key : {"config", "output_dir", "resume"}) config.erase(key);
  return config;
}

/// A run that goes on keeps what was settled when it began, whichever machine it is now on.
void keep_settled_choices(TrainSettings& settings, const dist::Group& group) {
  const Json saved = parse_json(group.from_main([&] {
    const fs::path last = settings.output_dir / nn::last_checkpoint_name;
    if (const fs::path begun = settings.output_dir / "config.json"; !fs::exists(last))
      return json_line(starts_like(begun, "\"record\"") ? Json{{"config", read_json(begun)}, {"global_batch", 0}}
                                                        : Json());
    const train::SavedTraining run = train::SavedTraining::read(last);
    return json_line({{"config", run.config}, {"global_batch", run.state.global_batch}});
  }));
  if (saved.is_null()) return;
  const Json& config = saved["config"];
  // tf32 allows a GPU to round products, and does not demand it. So a run that began in plain float32 stays there.
  const bool stays_in_fp32 =
      settings.runtime.precision == device::Precision::tf32 && config.value("precision", Json()) == "fp32";
  if (stays_in_fp32 || (settings.runtime.precision == device::Precision::automatic && config.contains("precision")))
    OptionSet(settings.runtime).assign({{"precision", config["precision"]}});
  // The first runs divided their rows without a look at the names, and must find the same parts again.
  OptionSet(settings.data).assign({{"patients_from_names", config.value("patients_from_names", Json(false))}});
  // Before there was a holdout_seed, the run's own seed chose the held-out rows.
  OptionSet(settings.grounding).assign({{"holdout_seed", config.value("holdout_seed", Json(settings.train.seed))}});
  const int64_t global_batch = saved["global_batch"];
  if (!settings.keeps_global_batch || global_batch % group.size() != 0) return;
  const auto per_rank = static_cast<int>(global_batch / group.size());
  if (per_rank == settings.train.batch_size * settings.train.accumulate) return;
  settings.train.batch_size = std::gcd(settings.train.batch_size, per_rank);
  settings.train.accumulate = per_rank / settings.train.batch_size;
  log_warning("the run had another number of processes; it keeps its global batch with --batch_size {} --accumulate {}",
              settings.train.batch_size, settings.train.accumulate);
}

struct TrainingData {
  datasets::Split train;
  datasets::Split validation;
};

TrainingData load_training_data(const TrainSettings& settings, const datasets::DataSet& set, const dist::Group& group) {
  TrainingData data{set.load_split(settings.data.train_split,
                                   group.is_main() ? datasets::ImageHeaders::read : datasets::ImageHeaders::skip),
                    {}};
  if (settings.data.folds > 0 && std::ranges::count(data.train.rows, "", &datasets::Annotation::group) > 0)
    log_warning("{}: rows without a \"group\" are divided by image, so a patient may lie in several folds",
                data.train.source);
  data.validation =
      datasets::choose_validation(data.train, set, settings.grounding.val_split, settings.grounding.holdout_seed);
  if (data.validation.rows.empty()) return data;
  log_info("validating on {}: {} rows from {}", data.validation.name, data.validation.rows.size(),
           data.validation.source);
  // Every rank scores these rows, so every rank needs their images' sizes.
  datasets::check_images(data.validation, settings.data);
  datasets::clip_boxes(data.validation);
  return data;
}

/// A model without a confidence must answer every sample with one box. So it goes without negative rows, and without
/// the settings that could take a sample's box away.
void keep_single_answers(TrainingData& data, pipeline::AugmentationOptions& augmentation, const std::string& model) {
  if (const size_t negatives = data.train.rows.size() - data.train.rows_with_boxes(); negatives > 0)
    log_warning("{} cannot answer that nothing is there, so the {} rows without a box are left out", model, negatives);
  for (datasets::Split* split : {&data.train, &data.validation}) {
    *split = datasets::with_boxes_only(std::move(*split));
    split->exhaustive = false;
  }
  augmentation.jitter = 0;
  augmentation.texts_per_image = 1;
}

/// For the main rank. A resumed run's weights are left unset, since the run loads them.
std::shared_ptr<grounding::Model> model_to_train(const TrainSettings& settings, const train::Run& run,
                                                 const pipeline::TrainingSet& set, at::ScalarType dtype, int ranks) {
  const datasets::Split& train = set.split();
  if (settings.augmentation.window > 0 && !grounding::traits_of(settings.model).has_confidence)
    refuse("aug_window needs the dense model, since {} cannot answer that nothing is there", settings.model.model);
  if (const std::optional<fs::path> last = run.resumes_from()) {
    const nn::SkipInitialization replaced;
    return grounding::make_model(grounding::Checkpoint(*last).spec());
  }
  // This refuses a batch that is larger than the split before any weights are downloaded.
  const train::Schedule check(settings.train, std::ssize(set), ranks);
  device::seed_device(at::kCPU, settings.train.seed);
  if (settings.init_from.empty())
    return tasks::start_from_pretrained(settings.model, settings.input, settings.pretrained, train);
  const grounding::Checkpoint source = compat::open_checkpoint(settings.init_from);
  if (source.config().contains("data_root") &&
      datasets::has_seen_fold(settings_from<datasets::DataOptions>(settings_of<datasets::DataOptions>(source.config())),
                              settings.data))
    refuse(
        "{} has learnt from the rows of fold {}, so a score there would be too high; start from a model that has not",
        settings.init_from.string(), settings.data.fold);
  return tasks::start_from_checkpoint(source, settings.vocab, settings.model, settings.input, train, dtype);
}

/// Keeps report.html up to date. A page that cannot be written must not end a run.
std::function<void(const std::vector<Json>&)> report_writer(const fs::path& folder, const pipeline::TrainingSet& set,
                                                            const std::string& summary) {
  return [folder, &set, summary,
          report = std::optional<tasks::TrainingReport>()](const std::vector<Json>& metrics) mutable {
    try {
      if (!report) report.emplace(set, summary);
      OutputFolder output(folder, {"train", R"(report\.html)", {}, R"(report\.html)"});
      report->write(output.staging() / "report.html", metrics);
      output.commit();
    } catch (const Error& error) {
      log_warning("report.html is out of date: {}", error.what());
    }
  };
}

}  // namespace

void TrainSettings::declare(OptionSet& set) {
  set.begin_group("Run");
  set.add("config", &config, "A JSON file of these settings, or a .py config of the released code; flags win over it")
      .incidental();
  set.add("output_dir", &output_dir, "The run's folder; by default runs/ and the config's name").incidental();
  set.add("resume", &resume,
          "Go on with a stopped run, with its own settings: its folder, or its checkpoint_last.safetensors")
      .incidental();
  set.add("init_from", &init_from,
          "Start a new run from these weights: a checkpoint, a run's folder, or a released .pth file");
  set.add("vocab", &vocab, grounding::vocab_help);
  data.declare(set);
  train.declare(set);
  grounding.declare(set);
  model.declare(set);
  pretrained.declare(set);
  input.declare(set);
  augmentation.declare(set);
  runtime.declare(set);
  dist.declare(set);
}

TrainSettings resolve_train_settings(const Json& flags) {
  const Json config = read_training_config(flags);
  auto given = settings_from<TrainSettings>(merge_settings(Json::object(), config, flags));
  Json stored;
  if (given.resume.empty()) {
    if (given.output_dir.empty()) given.output_dir = "runs" / (given.config.empty() ? "train" : given.config.stem());
    stored = inherited_architecture(given);
  } else {
    stored = resumed_settings(given, flags.contains("output_dir"));
    given.output_dir = stored["output_dir"].get<std::string>();
  }
  auto settings = settings_from<TrainSettings>(merge_settings(stored, config, flags));
  settings.output_dir = given.output_dir;
  const auto sets = [&](const char* key) { return flags.contains(key) || config.contains(key); };
  settings.keeps_global_batch = !given.resume.empty() && !sets("batch_size") && !sets("accumulate");
  return settings;
}

train::TrainResult train_model(TrainSettings settings, Observer& observer, const dist::Group& group) {
  LogFile log(observer);
  return train_model(std::move(settings), log, group);
}

train::TrainResult train_model(TrainSettings settings, LogFile& log, const dist::Group& group) {
  const ObserverScope observing(log);
  require(!settings.output_dir.empty(), "output_dir");
  if (!settings.vocab.empty() && settings.init_from.empty())
    refuse("--vocab goes with --init_from and a released checkpoint; a new model takes its text encoder's");
  for (fs::path* file : {&settings.init_from, &settings.vocab}) {
    if (!file->empty()) *file = fs::absolute(*file).lexically_normal();
  }
  if (!settings.model.has_foundation_encoder())
    warn_of_unused(settings, "pyramid_scale trained_blocks aug_features feature_cache_gb presence_weight",
                   "on a ResNet");
  keep_settled_choices(settings, group);
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const train::TrainingScope training(runtime.device);
  const datasets::DataSet data_set(settings.data, compat::read_pth_or_jsonl_rows);
  TrainingData data = load_training_data(settings, data_set, group);
  settings.data.folded_rows = settings.data.folds > 0 ? data_set.folded_rows() : "";

  train::Run run(settings.output_dir, settings, group);
  pipeline::AugmentationOptions augmentation = settings.augmentation;
  if (!grounding::traits_of(settings.model).has_confidence)
    keep_single_answers(data, augmentation, settings.model.model);
  if (data.train.rows_with_boxes() == 0) refuse("{}: has no row with a box to learn from", data.train.source);
  const pipeline::TrainingSet set(data.train, settings.input.imsize, augmentation, settings.train.seed);
  const auto model = infer::share_architecture(
      group.is_main() ? model_to_train(settings, run, set, runtime.dtype, group.size()) : nullptr, group, runtime);
  const grounding::ModelSpec& spec = model->spec();
  infer::match_knowledge(data.validation, spec);
  const tasks::GroundingTask task({.model = *model,
                                   .set = set,
                                   .validation = data.validation,
                                   .options = settings.grounding,
                                   .head_rate = settings.train.lr,
                                   .runtime = runtime,
                                   .group = group});
  const std::string summary = fmt::format(
      "{}: {} with {} at {} px, on {} rows of {}; {}", settings.output_dir.string(), spec.options.model,
      spec.options.backbone, spec.input.imsize, data.train.rows.size(), datasets::base_name(data.train.source),
      train::Schedule(settings.train, std::ssize(set), group.size()).describe_length());
  log_info("training {} with {} at {} px", spec.options.model, spec.options.backbone, spec.input.imsize);
  return run.train({.task = task,
                    .options = settings.train,
                    .runtime = runtime,
                    .config = settings_to_store(settings, runtime),
                    .on_progress = report_writer(settings.output_dir, set, summary)},
                   log);
}

}  // namespace pathvg::commands
