#include "pathvg/train/run.h"

#include "pathvg/core/log.h"
#include "pathvg/datasets/knowledge.h"
#include "pathvg/grounding/pretrained.h"
#include "pathvg/train/schedule.h"
#include "../api/settings.h"

namespace pathvg {
namespace {

/// A run that starts from weights takes their architecture. Only dropout and the input may differ.
void adopt_architecture(TrainSettings& settings, const Json& given, const Checkpoint& weights) {
  settings.model = weights.model_options();
  settings.input = weights.input_options();
  Json saved = OptionSet(settings.model).values();
  assign_known(settings.model, given);
  assign_known(settings.input, given);
  saved["dropout"] = settings.model.dropout;
  for (const Json wanted = OptionSet(settings.model).values(); const auto& [key, value] : wanted.items()) {
    if (value != saved[key])
      refuse("{}: its {} is {}, not {}; leave that setting out", weights.path().string(), key, saved[key].dump(),
             value.dump());
  }
}

/// As the run stores them: usable from any working folder, and wherever the run's own folder moves.
Json stored_config(TrainSettings settings) {
  DataOptions& data = settings.data;
  for (std::string* folder : {&data.data_root, &data.split_root, &data.image_base}) {
    if (!folder->empty()) *folder = fs::weakly_canonical(fs::absolute(*folder));
  }
  for (std::string* split : {&data.train_split, &data.test_split, &settings.train.val_split}) {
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

/// A run that is older than a setting goes on as it began, which is with that setting's default.
void keep_older_behaviour(TrainSettings& settings, const Json& stored) {
  TrainSettings defaults;
  const Json default_values = OptionSet(defaults).values();
  for (const OptionSet now(settings); const Option& option : now.all()) {
    const Json& original = default_values[option.name()];
    if (option.is_incidental() || stored.contains(option.name()) || option.value() == original) continue;
    logger().warn("this run began before {} was a setting, and goes on with {}", option.name(), original.dump());
    option.assign(original);
  }
}

void refuse_changes(TrainSettings settings, const Json& stored, const fs::path& folder) {
  auto earlier = settings_from<TrainSettings>(stored);
  const Json before = OptionSet(earlier).values();
  std::vector<std::string> changes;
  for (const OptionSet now(settings); const Option& option : now.all()) {
    if (option.is_incidental() || option.value() == before[option.name()]) continue;
    changes.push_back(
        fmt::format("{} was {}, and is now {}", option.name(), before[option.name()].dump(), option.value().dump()));
  }
  if (!changes.empty())
    refuse("{}: holds a run with other settings; restore them, or choose another --output_dir:{}", folder.string(),
           list_some(changes));
}

void refuse_other_course(const TrainingState& saved, const TrainingState& wanted, const fs::path& folder) {
  const auto refuse_because = [&](const std::string& cause) {
    refuse("{}: cannot resume, since {}; restore that, or choose another --output_dir", folder.string(), cause);
  };
  if (saved.rows != wanted.rows) refuse_because("the training or validation rows have changed");
  if (saved.global_batch != wanted.global_batch)
    refuse_because(fmt::format("the global batch (batch_size x accumulate x ranks) was {}, and is now {}",
                               saved.global_batch, wanted.global_batch));
  if (saved.total_steps > wanted.total_steps)
    refuse_because(
        fmt::format("epochs and max_steps gave {} steps, and now give only {}", saved.total_steps, wanted.total_steps));
}

/// For a folder without checkpoint_last: only a run that was stopped before its first save may start again in it.
void refuse_overwriting(TrainSettings& settings, const RunFolder& folder) {
  const bool has_config = fs::exists(folder.config_path());
  if (fs::exists(folder.best_path()) || (has_config && !read_json(folder.config_path()).contains("record"))) {
    refuse("{}: would be overwritten; choose another --output_dir",
           (fs::exists(folder.best_path()) ? folder.best_path() : folder.config_path()).string());
  }
  if (!has_config) return;
  const Json stored = read_training_config(folder.config_path());
  keep_older_behaviour(settings, stored);
  refuse_changes(settings, stored, folder.path());
}

std::shared_ptr<Model> new_model(const TrainSettings& settings, const Split& train,
                                 const std::optional<Checkpoint>& weights, at::ScalarType dtype) {
  const bool with_knowledge = settings.input.knowledge_segments > 0 && train.rows_with_knowledge() > 0;
  const Glossary glossary = with_knowledge ? learn_glossary(train) : Glossary();
  seed_device(at::kCPU, settings.train.seed);
  if (!weights)
    return make_pretrained_model({settings.model, settings.input, settings.pretrained, all_texts(train, settings.input),
                                  with_knowledge, glossary, fields_of_view(train)});
  ModelSpec spec = weights->spec(settings.vocab);
  if (spec.trained_with_knowledge && !with_knowledge)
    logger().warn("{} was trained with knowledge, but {} has none", settings.init_from, train.source);
  spec.options = settings.model;
  spec.input = settings.input;
  spec.trained_with_knowledge = with_knowledge;
  spec.glossary = glossary;
  if (const auto fields = fields_of_view(train); !fields.empty()) spec.fields_of_view = fields;
  logger().info("starting from {}", settings.init_from);
  return weights->load(spec, dtype);
}

}  // namespace

std::unique_ptr<RunStart> start_run(const Json& given, const TrainingData& data, const Runtime& runtime, int ranks) {
  auto settings = settings_from<TrainSettings>(given);
  for (std::string* file : {&settings.init_from, &settings.vocab}) {
    if (!file->empty()) *file = fs::absolute(*file).lexically_normal();
  }
  RunFolder folder(settings.output_dir);
  const bool resumes = fs::exists(folder.last_path());
  std::optional<Checkpoint> weights;
  if (resumes || !settings.init_from.empty())
    weights.emplace(resumes ? folder.last_path() : fs::path(settings.init_from));
  if (weights && !settings.init_from.empty()) adopt_architecture(settings, given, *weights);

  if (settings.augmentation.window > 0 && settings.model.model != "dense")
    refuse("aug_window needs the dense model, since {} cannot answer that nothing is there", settings.model.model);

  const Schedule schedule(settings.train, std::ssize(data.train.rows), ranks);
  const TrainingState fresh{.total_steps = schedule.total_steps(),
                            .global_batch = schedule.global_batch(),
                            .rows = fingerprint(data.train) + "/" + fingerprint(data.validation)};
  SavedTraining start{fresh, {}, {}};
  std::shared_ptr<Model> model;
  if (weights && resumes) {
    start = SavedTraining::read(*weights);
    keep_older_behaviour(settings, weights->config());
    refuse_changes(settings, weights->config(), folder.path());
    refuse_other_course(start.state, fresh, folder.path());
    start.state.total_steps = fresh.total_steps;
    model = weights->load(weights->spec(), runtime.dtype);
    logger().info("resuming {} after step {}", folder.path().string(), start.state.step);
  } else {
    refuse_overwriting(settings, folder);
    model = new_model(settings, data.train, weights, runtime.dtype);
  }
  logger().info("{}: {} rows in global batches of {}; {} steps an epoch, {} in all", settings.model.model,
                data.train.rows.size(), fresh.global_batch, schedule.epoch_steps(), fresh.total_steps);
  return std::make_unique<RunStart>(RunStart{model, {std::move(folder), stored_config(settings), std::move(start)}});
}

}  // namespace pathvg
