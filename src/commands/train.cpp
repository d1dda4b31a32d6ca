#include "commands/train.h"

#include <numeric>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/log_file.h"
#include "base/output/output_folder.h"
#include "commands/settings.h"
#include "data/splits/folds.h"
#include "data/splits/image_files.h"
#include "data/splits/questions.h"
#include "data/splits/validation_split.h"
#include "grounding/compat/pth_split.h"
#include "grounding/compat/released_file.h"
#include "grounding/compat/released_settings.h"
#include "grounding/infer/sharded.h"
#include "grounding/outlining/planning.h"
#include "grounding/outlining/ranks.h"
#include "grounding/task/grounding_task.h"
#include "grounding/task/object_task.h"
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
  Json stored = former_train_settings();
  stored.update(train::SavedTraining::read(file).config);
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

fs::path with_bundled_model(const fs::path& path) {
  return path == nn::bundled_model_name ? nn::checkpoint_file(path) : path;
}

/// A run that starts from weights takes their architecture. Once it has been saved, it no longer needs that file.
Json inherited_architecture(const TrainSettings& given) {
  const fs::path last = given.output_dir / nn::last_checkpoint_name;
  const fs::path source = fs::exists(last) ? last : with_bundled_model(given.init_from);
  // Only the first machine needs the file. The others learn the architecture from its rank.
  if (given.init_from.empty() || !fs::exists(source)) return Json::object();
  if (outlining::is_object_model(source)) return {{"model", grounding::objects_model}};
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
  if (data.folds > 0) config["record"] = {{"folded_rows", data.folded_rows}};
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
  // A run must find the same parts of its rows again.
  OptionSet(settings.data)
      .assign({{"patients_from_names",
                config.value("patients_from_names", former_train_settings()["patients_from_names"])}});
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

/// `config` is that of the model that the run starts from.
void refuse_seen_fold(const Json& config, const TrainSettings& settings) {
  if (config.contains("data_root") && datasets::has_seen_fold(data_of_run(config), settings.data))
    refuse(
        "{} has learnt from the rows of fold {}, so a score there would be too high; start from a model that has not",
        settings.init_from.string(), settings.data.fold);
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
  refuse_seen_fold(source.config(), settings);
  return tasks::start_from_checkpoint(source, settings.vocab, settings.model, settings.input, train, dtype);
}

/// Keeps report.html up to date. A page that cannot be written must not end a run.
template <class Samples>
std::function<void(const std::vector<Json>&)> report_writer(const fs::path& folder, const Samples& set,
                                                            const std::string& summary) {
  return [folder, &set, summary,
          report = std::optional<tasks::TrainingReport>()](const std::vector<Json>& metrics) mutable {
    try {
      if (!report) report.emplace(set, summary);
      OutputFolder output(folder, {"train", R"(report\.html)"});
      report->write(output.staging() / "report.html", metrics);
      output.commit();
    } catch (const Error& error) {
      log_warning("report.html is out of date: {}", error.what());
    }
  };
}

/// Merges the flags with their config, and with the run that `resume` names or the architecture that `init_from` has.
TrainSettings resolve_train_settings(const Json& flags) {
  const Json config = read_training_config(flags);
  TrainSettings given = Layered<TrainSettings>({}, config, flags).settings;
  Json stored;
  if (given.resume.empty()) {
    if (given.output_dir.empty()) given.output_dir = "runs" / (given.config.empty() ? "train" : given.config.stem());
    stored = inherited_architecture(given);
  } else {
    stored = resumed_settings(given, flags.contains("output_dir"));
    given.output_dir = stored["output_dir"].get<std::string>();
  }
  // The built-in defaults are the published recipe's, which suits no objects model.
  if (given.resume.empty() &&
      Layered<TrainSettings>(stored, config, flags).settings.model.model == grounding::objects_model)
    stored = read_bundled_config("objects.json");
  Layered<TrainSettings> layers(stored, config, flags);
  auto& [settings, options] = layers;
  settings.output_dir = given.output_dir;
  drop_stale_paths(settings.data, options);
  train::TrainOptions& train = settings.train;
  // Otherwise a step limit from a config or a checkpoint would quietly overrule --epochs.
  if (options.source_of(&train.epochs) == Source::flag && train.epochs > 0 &&
      options.source_of(&train.max_steps) != Source::flag)
    train.max_steps = 0;
  settings.keeps_global_batch =
      !given.resume.empty() &&
      std::max(options.source_of(&train.batch_size), options.source_of(&train.accumulate)) < Source::config;
  return settings;
}

/// What both kinds of model are trained with.
struct TrainingParts {
  const TrainSettings& settings;
  const train::Run& run;
  const device::Runtime& runtime;
  const dist::Group& group;
  std::function<train::TrainResult(const train::Task&, std::function<void(const std::vector<Json>&)>)> train;
};

train::TrainResult train_boxes(const TrainingParts& parts, TrainingData data) {
  const auto& [settings, run, runtime, group, train] = parts;
  warn_of_unused(settings, "working_mpp aug_restain all_text", "on a model of boxes");
  data = {datasets::without_points(std::move(data.train)), datasets::without_points(std::move(data.validation))};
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
  return train(task, report_writer(settings.output_dir, set, summary));
}

/// For the main rank.
std::shared_ptr<outlining::ObjectNetwork> network_to_train(const TrainingParts& parts,
                                                           const std::vector<datasets::LabelledImage>& images,
                                                           const std::string& source) {
  const TrainSettings& settings = parts.settings;
  if (const std::optional<fs::path> last = parts.run.resumes_from()) return outlining::load_object_model(*last);
  const auto earlier = settings.init_from.empty() ? nullptr : outlining::load_object_model(settings.init_from);
  if (earlier)
    refuse_seen_fold(nn::stored_config(nn::read_checkpoint(nn::checkpoint_file(settings.init_from))), settings);
  outlining::ObjectSpec spec = within(source, [&] {
    return outlining::plan_model(images, settings.grounding.working_mpp, earlier ? &earlier->spec : nullptr);
  });
  if (spec.image_mpp == 0)
    log_warning("{}: has no mpp, so this model cannot adapt to a slide's scale, and gives no counts; import with --mpp",
                source);
  spec.width = settings.model.backbone_width;
  // A class of that name means only itself.
  const bool is_a_class = std::ranges::any_of(spec.classes, [&](const objects::ObjectClass& one) {
    return text::text_key(one.text) == text::text_key(settings.grounding.all_text);
  });
  for (objects::ObjectClass& one : std::span(spec.classes).first(spec.object_classes()))
    one.all_text = is_a_class ? "" : settings.grounding.all_text;
  device::seed_device(at::kCPU, settings.train.seed);
  return tasks::start_object_model(
      std::move(spec), settings.model.has_foundation_encoder() ? settings.model.backbone : "", earlier.get());
}

train::TrainResult train_objects(const TrainingParts& parts, const TrainingData& data) {
  const auto& [settings, run, runtime, group, train] = parts;
  if (encoders::backbones().contains(settings.model.backbone))
    refuse(
        "objects has a network of its own, so its backbone is none, or a vision transformer such as "
        "facebook/dinov2-small");
  if (settings.model.backbone_width > 64) refuse("for objects, backbone_width is at most 64");
  const std::vector<datasets::LabelledImage> images = datasets::labelled_images(data.train);
  const std::vector<datasets::LabelledImage> validation = datasets::labelled_images(data.validation);
  const auto network = outlining::share_network(
      group.is_main() ? network_to_train(parts, images, data.train.source) : nullptr, group, runtime);
  if (const int unit = network->spec.vit ? outlining::encoder_window : 32; settings.input.imsize % unit != 0)
    refuse("imsize, the side of a crop, must be a multiple of {}, not {}", unit, settings.input.imsize);
  const outlining::CropSet crops(images, network->spec,
                                 {settings.input.imsize, settings.augmentation.stain, settings.grounding.aug_restain,
                                  static_cast<uint64_t>(settings.train.seed)});
  const tasks::ObjectTask task({network, crops, validation, data.validation.name, settings.train.lr, runtime, group});
  const std::string summary = fmt::format("objects at {:.3g} microns a pixel, with {} classes, on {} images",
                                          network->spec.mpp, network->spec.classes.size(), images.size());
  log_info("training {}", summary);
  return train(task,
               report_writer(settings.output_dir, crops, fmt::format("{}: {}", settings.output_dir.string(), summary)));
}

/// Trains a grounding model, or goes on with the run in the output folder. Every rank of the group calls it.
train::TrainResult train_model(TrainSettings settings, LogFile& log, const dist::Group& group) {
  require(!settings.output_dir.empty(), "output_dir");
  if (!settings.vocab.empty() && settings.init_from.empty())
    refuse("--vocab goes with --init_from and a released checkpoint; a new model takes its text encoder's");
  settings.init_from = with_bundled_model(settings.init_from);
  for (fs::path* file : {&settings.init_from, &settings.vocab}) {
    if (!file->empty()) *file = fs::absolute(*file).lexically_normal();
  }
  if (!settings.model.has_foundation_encoder() || settings.model.model == grounding::objects_model)
    warn_of_unused(settings, "pyramid_scale trained_blocks aug_features feature_cache_gb presence_weight",
                   settings.model.model == grounding::objects_model ? "on objects" : "on a ResNet");
  keep_settled_choices(settings, group);
  const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
  const device::RuntimeScope scope(runtime);
  const train::TrainingScope training(runtime.device);
  const datasets::DataSet data_set(settings.data, compat::read_pth_or_jsonl_rows);
  TrainingData data = load_training_data(settings, data_set, group);
  settings.data.folded_rows = settings.data.folds > 0 ? data_set.folded_rows() : "";

  train::Run run(settings.output_dir, settings, group, former_train_settings());
  const auto train = [&](const train::Task& task, std::function<void(const std::vector<Json>&)> on_progress) {
    return run.train({task, settings.train, runtime, settings_to_store(settings, runtime), std::move(on_progress)},
                     log);
  };
  const TrainingParts parts{settings, run, runtime, group, train};
  return settings.model.model == grounding::objects_model ? train_objects(parts, data)
                                                          : train_boxes(parts, std::move(data));
}
Json run_train(const Call& call) {
  // The log starts here, so that train.log also has the warnings about the settings.
  LogFile log(current_observer());
  const ObserverScope observing(log);
  const TrainSettings settings =
      resolve_train_settings(call.is_program ? compat::from_released_settings(call.flags) : call.flags);
  return call.on_ranks(settings.dist, [&](const dist::Group& group) {
    return show_training(call, train_model(settings, log, group), group);
  });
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

Json former_train_settings() {
  return {{"exhaustive", false},
          {"patients_from_names", false},
          {"folds", 0},
          {"fold", 0},
          {"max_minutes", 0},
          {"lr_head_factor", 1},
          {"trained_blocks", 0},
          {"aug_features", 0},
          {"feature_cache_gb", 4},
          {"attention_loss_coef", 0},
          {"pyramid_scale", 2},
          {"presence_weight", 0},
          {"aug_expression", true},
          {"aug_surround", false},
          {"aug_stain", 0},
          {"aug_jitter", 0},
          {"texts_per_image", 1},
          {"working_mpp", 0},
          {"aug_restain", 0},
          {"all_text", ""}};
}

datasets::DataOptions data_of_run(const Json& stored) {
  datasets::DataOptions data;
  // Only folds depend on how the run told patients apart.
  if (stored.value("folds", Json(0)) != 0) OptionSet(data).assign_known(former_train_settings());
  OptionSet(data).assign_known(stored);
  data.folded_rows = folded_rows_in(stored);
  return data;
}

Json show_training(const Call& call, const train::TrainResult& result, const dist::Group& group) {
  if (!group.is_main()) return {};
  call.print("{}\n", result.best_checkpoint.string());
  return {{"best_checkpoint", fs::absolute(result.best_checkpoint)},
          {"last_checkpoint", fs::absolute(result.last_checkpoint)},
          {"steps", result.steps},
          {"metrics", result.metrics}};
}

Command train_command() {
  return {"train",
          "Train a model, or go on with a run that was stopped",
          "--config small.json --data_root set --output_dir runs/first",
          "config data_root output_dir resume init_from epochs max_minutes batch_size lr seed val_split exhaustive "
          "backbone device nproc_per_node",
          declared<TrainSettings>(),
          run_train,
          compat::released_train_flags()};
}

}  // namespace pathvg::commands
