#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "base/output/table.h"
#include "commands/settings.h"
#include "data/importers/examples.h"
#include "grounding/outlining/network.h"
#include "grounding/outlining/teaching.h"
#include "ml/device/runtime_scope.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::commands {
namespace {

struct TeachSettings : datasets::ExampleSource {
  fs::path checkpoint = nn::bundled_model_name;
  fs::path output_dir;
  bool json = false;
  device::RuntimeOptions runtime;

  void declare(OptionSet& set);
};

constexpr int teaching_format_version = 1;

void TeachSettings::declare(OptionSet& set) {
  set.begin_group("Teaching");
  set.add("checkpoint", &checkpoint, "The objects model whose objects get the new classes");
  set.add("examples", &examples,
          "A table with image, x, y and class, a GeoJSON or XML file of points or outlines, or a folder that pathvg "
          "review has shown");
  set.add("image_base", &image_base, "Folder of the images; by default they are looked for beside the examples");
  set.add("slide", &slide,
          "The slide of a GeoJSON or XML file, if it has another name than that file; or a review's slides, if they "
          "have moved");
  set.add("mpp", &mpp, "The images' microns per pixel; 0 reads them from the table or the slide").range(0, 20);
  set.add("output_dir", &output_dir, "Folder for the taught model, which --checkpoint then takes");
  set.add("json", &json, "Print a JSON object in place of the table");
  runtime.declare(set);
}

Table unmatched_table(const outlining::MatchedExamples& matched) {
  Table table({{"image"}, {"x"}, {"y"}, {"class"}, {"reason"}});
  std::vector<std::string> lines;
  for (const auto& [row, reason] : matched.unmatched) {
    const auto [x, y] = row.centroid();
    table.add({{"image", row.image}, {"x", x}, {"y", y}, {"class", row.expressions[0]}, {"reason", reason}});
    lines.push_back(fmt::format("{} at {:g}, {:g} in {}: {}", row.expressions[0], x, y, row.image, reason));
  }
  if (!lines.empty())
    log_warning("{} examples match no object, and are left out; unmatched.csv lists them all:{}", lines.size(),
                list_some(lines));
  return table;
}

/// A model that was taught some of these classes before keeps those examples too.
void keep_earlier_examples(const outlining::ObjectSpec& spec, std::vector<objects::Example>& examples) {
  const auto key_of = [](const objects::Example& example) { return text::text_key(example.text); };
  if (!spec.namer || std::ranges::find_first_of(examples, spec.namer->examples(), {}, key_of, key_of) == examples.end())
    return;
  const size_t given = examples.size();
  objects::add_earlier_examples(spec.namer->examples(), examples);
  log_info("keeping {} of the model's earlier examples", examples.size() - given);
}

/// A row for each class, with how many of its examples count.
Json count_examples(const outlining::MatchedExamples& matched) {
  std::map<std::string, Json> by_key;
  const auto count = [&](const std::string& text, const char* what) {
    Json& own =
        by_key.try_emplace(text::text_key(text), Json{{"text", text}, {"given", 0}, {"examples", 0}}).first->second;
    own[what] = own[what].get<int>() + 1;
  };
  for (const std::string& text : matched.given) count(text, "given");
  for (const objects::Example& example : matched.examples) count(example.text, "examples");
  Json classes = Json::array();
  for (const auto& [key, own] : by_key) {
    if (own["examples"] < objects::Namer::fewest_examples)
      refuse("only {} examples of {} match an object, and a class needs at least {}; add some, and check --mpp",
             own["examples"].dump(), own["text"].dump(), objects::Namer::fewest_examples);
    classes.push_back(own);
  }
  if (classes.size() < 2 || classes.size() > 100)
    refuse("the examples must be of 2 to 100 classes; name some of the other objects too, such as \"Other\"");
  return classes;
}

Json run_teach(const Call& call) {
  const auto settings = settings_from<TeachSettings>(call.flags);
  require(!settings.examples.empty(), "examples");
  require(!settings.output_dir.empty(), "output_dir");
  const fs::path checkpoint = nn::checkpoint_file(settings.checkpoint);
  const FolderLock lock(settings.output_dir);
  OutputFolder output(settings.output_dir,
                      {"teach", R"(checkpoint_best\.safetensors|unmatched\.csv)", {checkpoint, settings.examples}});
  const std::vector<datasets::Annotation> rows = datasets::read_examples(settings);
  const device::Runtime runtime = device::choose_runtime(settings.runtime);
  const device::RuntimeScope scope(runtime);
  const auto network = outlining::load_object_model(checkpoint, runtime.dtype);
  network->to(runtime.device);
  outlining::MatchedExamples matched = outlining::match_examples({network, runtime}, rows);
  const Table unmatched = unmatched_table(matched);
  keep_earlier_examples(network->spec, matched.examples);
  const Json classes = count_examples(matched);
  const objects::Namer namer(std::move(matched.examples));
  outlining::write_taught_model(checkpoint, namer, output.staging() / nn::best_checkpoint_name);
  write_file(output.staging() / "unmatched.csv", unmatched.to_csv());
  output.commit(nn::best_checkpoint_name);
  const double accuracy = namer.cross_validated_accuracy();
  Cells cells{{"class", "given", "examples"}};
  for (const Json& own : classes) cells.push_back({own["text"], own["given"].dump(), own["examples"].dump()});
  return call.show(settings.json,
                   {{"version", teaching_format_version},
                    {"checkpoint", fs::absolute(settings.output_dir / nn::best_checkpoint_name)},
                    {"accuracy", accuracy},
                    {"classes", classes},
                    {"unmatched", unmatched.to_json()}},
                   fmt::format("{}cross-validated accuracy: {:.1f}%\n", text_table(cells), 100 * accuracy));
}

}  // namespace

Command teach_command() {
  return {"teach",
          "Teach a model new classes from a few examples",
          "--checkpoint nuclei --examples clicks.csv --image_base images --mpp 0.5 --output_dir mine",
          "checkpoint examples image_base slide mpp output_dir json device",
          declared<TeachSettings>(),
          run_teach};
}

}  // namespace pathvg::commands
