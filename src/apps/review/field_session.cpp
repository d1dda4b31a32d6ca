#include "apps/review/field_session.h"

#include <nlohmann/json.hpp>

#include "apps/review/review_lock.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/geometry/box_json.h"
#include "base/output/output_folder.h"
#include "base/output/pictures.h"
#include "data/objects/object_file.h"
#include "data/regions/region_folder.h"
#include "grounding/outlining/teaching.h"

namespace pathvg::review {
namespace {

constexpr int tile_pixels = 512;
constexpr size_t guesses_remembered = 20;
constexpr size_t most_clicked_classes = 40;

/// The first line of each model's file of objects.
std::vector<Json> notes_in(const fs::path& folder) {
  std::vector<Json> notes;
  while (fs::exists(objects::findings_file(folder, notes.size())))
    notes.push_back(objects::read_notes(objects::findings_file(folder, notes.size())));
  return notes;
}

std::vector<objects::ObjectClass> classes_in(const std::vector<Json>& notes) {
  objects::Findings all;
  for (const Json& one : notes) all.append({objects::classes_from_json(one.value("classes", Json::array()))});
  return all.classes;
}

}  // namespace

bool has_clickable_objects(const fs::path& folder) {
  const std::vector<fs::path> folders = datasets::list_proposal_folders(folder);
  return !folders.empty() && objects::clicked_model(classes_in(notes_in(folders[0]))) >= 0;
}

FieldSession::FieldSession(fs::path folder, std::vector<datasets::ProposalFolder> slides)
    : folder_(std::move(folder)), lock_(folder_ / review_lock), slides_(std::move(slides)), examples_(slides_.size()) {
  if (slides_.size() < datasets::list_proposal_folders(folder_).size())
    refuse(
        "{}: clicks rename the objects of all its slides, so give them all with --slide, or move the others' folders "
        "away",
        folder_.string());
  take_review_lock(lock_, folder_, slides_);
  const regions::SearchRecord first = regions::SearchRecord::read_head(slides_.at(0).folder / regions::record_name);
  const std::vector<Json> notes = notes_in(slides_[0].folder);
  model_classes_ = classes_in(notes);
  const Json& own = notes.at(objects::clicked_model(model_classes_));
  checkpoint_ = own.value("checkpoint", "");
  checkpoint_sha256_ = own.value("checkpoint_sha256", "");
  if (!own.value("namer", Json()).is_null()) earlier_examples_ = objects::Namer::from_json(own["namer"]).examples();
  for (const datasets::ProposalFolder& slide : slides_) {
    regions::SearchRecord::read_head(slide.folder / regions::record_name).refuse_other_search(first);
    journals_.emplace_back(slide.folder, slide.slide_digest);
  }
  for (size_t slide = 0; slide < slides_.size(); ++slide) {
    if (!journals_[slide].clicks().empty()) examples_[slide] = open(slide)->examples();
  }
  open(0);
  fit_namer();
}

std::shared_ptr<FieldSlide> FieldSession::open(size_t slide) {
  const std::scoped_lock lock(mutex_);
  if (slide >= slides_.size()) refuse("there is no slide {}", slide);
  if (open_ && open_number_ == slide) return open_;
  open_.reset();
  open_ = std::make_shared<FieldSlide>(slides_[slide]);
  open_number_ = slide;
  open_->set_clicks(journals_[slide].clicks());
  open_->set_namer(namer_);
  return open_;
}

void FieldSession::fit_namer() {
  std::vector<objects::Example> all;
  for (const std::vector<objects::Example>& own : examples_) all.insert(all.end(), own.begin(), own.end());
  const bool has_new = !all.empty();
  objects::add_earlier_examples(earlier_examples_, all);
  example_counts_.clear();
  for (const objects::Example& example : all) ++example_counts_[example.text];
  // A class that has only just been begun waits, and the others go on learning.
  std::erase_if(all, [&](const objects::Example& example) {
    return example_counts_[example.text] < objects::Namer::fewest_examples;
  });
  namer_ = has_new && objects::Namer::can_learn(all) ? std::optional(objects::Namer(std::move(all))) : std::nullopt;
  if (open_) open_->set_namer(namer_);
  if (namer_ || fs::exists(folder_ / objects::namer_name))
    objects::write_namer(folder_ / objects::namer_name, namer_, checkpoint_sha256_);
}

void FieldSession::learn_from(size_t slide) {
  const std::shared_ptr<FieldSlide> opened = open(slide);
  opened->set_clicks(journals_[slide].clicks());
  examples_[slide] = opened->examples();
}

std::vector<std::string> FieldSession::class_texts() const {
  std::vector<std::string> texts;
  std::ranges::transform(model_classes_, std::back_inserter(texts), &objects::ObjectClass::text);
  for (const objects::ClickJournal& journal : journals_) {
    for (const objects::Click& click : journal.clicks()) {
      if (!click.text.empty() && std::ranges::count(texts, click.text) == 0) texts.push_back(click.text);
    }
  }
  return texts;
}

std::string FieldSession::as_known(const std::string& text) const {
  const std::vector<std::string> texts = class_texts();
  const auto number =
      static_cast<size_t>(std::ranges::find(texts, text::text_key(text), text::text_key) - texts.begin());
  const int model = objects::clicked_model(model_classes_);
  const bool is_foreign = number < model_classes_.size() &&
                          (model_classes_[number].kind == Kind::tissue || model_classes_[number].model != model);
  if (is_foreign || std::ranges::count(model_classes_, text::text_key(text),
                                       [](const auto& one) { return text::text_key(one.all_text); }) > 0)
    refuse(R"("{}" already means something else in this search; choose another name)", text);
  if (number == texts.size() && texts.size() >= model_classes_.size() + most_clicked_classes)
    refuse("there can be at most {} classes of your own", most_clicked_classes);
  return number < texts.size() ? texts[number] : text;
}

Json FieldSession::state() const {
  const std::scoped_lock lock(mutex_);
  Json json = {{"is_learning", namer_.has_value()},
               {"fewest_examples", objects::Namer::fewest_examples},
               {"tile_pixels", tile_pixels},
               {"recent", {{"right", std::ranges::count(recent_guesses_, true)}, {"clicks", recent_guesses_.size()}}}};
  for (const datasets::ProposalFolder& slide : slides_)
    json["slides"].push_back(
        {{"name", storable_name(slide.slide.filename())}, {"bounds", box_to_json(slide.bounds)}, {"mpp", slide.mpp}});
  for (size_t number = 0; const std::string& text : class_texts()) {
    const size_t examples = example_counts_.contains(text) ? example_counts_.at(text) : 0;
    const bool is_clickable =
        number >= model_classes_.size() || (model_classes_[number].kind != Kind::tissue &&
                                            model_classes_[number].model == objects::clicked_model(model_classes_));
    json["classes"].push_back(
        {{"text", text}, {"colour", css_colour(number++)}, {"examples", examples}, {"is_clickable", is_clickable}});
  }
  return json;
}

Json FieldSession::objects_in(size_t slide, const Box& window) {
  const std::scoped_lock lock(mutex_);
  return open(slide)->objects_in(window);
}

Json FieldSession::counts(size_t slide) {
  std::unique_lock lock(mutex_);
  // Naming a million objects takes a while, and the next click should not wait for that.
  const FieldSlide snapshot = *open(slide);
  lock.unlock();
  return snapshot.counts();
}

Json FieldSession::next_field(size_t slide) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<FieldSlide> opened = open(slide);
  const double side = opened->field_side();
  const std::vector<cv::Point2d> fields = opened->fields_by_doubt(side);
  const auto is_new = [&](cv::Point2d middle) {
    return shown_fields_.emplace(slide, cvFloor(middle.x / side), cvFloor(middle.y / side)).second;
  };
  auto found = std::ranges::find_if(fields, is_new);
  if (found == fields.end()) {
    std::erase_if(shown_fields_, [&](const auto& field) { return std::get<0>(field) == slide; });
    found = std::ranges::find_if(fields, is_new);
  }
  const cv::Point2d middle = found == fields.end() ? centre_of(slides_[slide].bounds) : *found;
  return {{"x", middle.x}, {"y", middle.y}, {"side", side}};
}

std::string FieldSession::tile(size_t slide, int level, int column, int row) {
  if (level < 0 || level > 10 || std::min(column, row) < 0 || std::max(column, row) > (1 << 20) >> level)
    refuse("there is no such tile");
  const std::shared_ptr<FieldSlide> opened = open(slide);
  const int side = tile_pixels << level;
  const slide::Window& bounds = opened->slide().bounds();
  const slide::Window window(bounds.x + column * side, bounds.y + row * side, side, side);
  if ((window & bounds).empty()) refuse("there is no such tile");
  return image::encode_image_file(opened->slide().read(window, {tile_pixels, tile_pixels}), ".jpg", 88);
}

Json FieldSession::click(size_t slide, objects::Click click) {
  const std::scoped_lock lock(mutex_);
  const std::optional<FieldSlide::Target> target = open(slide)->target_at(click.place);
  if (!Shape{slides_[slide].bounds}.contains(click.place)) refuse("That is beside the slide.");
  if (click.action != objects::Click::Action::remove) click.text = as_known(click.text);
  if (click.action != objects::Click::Action::add) {
    if (!target) refuse("There is no object there. To mark one that was missed, hold Shift.");
    click.place = target->place;
  }
  click.typical_area = open(slide)->typical_area();
  journals_[slide].add(click);
  if (target && click.action == objects::Click::Action::name) recent_guesses_.push_back(target->text == click.text);
  if (recent_guesses_.size() > guesses_remembered) recent_guesses_.pop_front();
  learn_from(slide);
  fit_namer();
  return state();
}

Json FieldSession::undo() {
  const std::scoped_lock lock(mutex_);
  const auto latest = std::ranges::max_element(journals_, {}, [](const objects::ClickJournal& one) {
    return one.clicks().empty() ? "" : one.clicks().back().time;
  });
  if (latest->clicks().empty()) refuse("There is no click to undo.");
  const objects::Click undone = latest->clicks().back();
  latest->undo();
  if (undone.action == objects::Click::Action::name && !recent_guesses_.empty()) recent_guesses_.pop_back();
  learn_from(latest - journals_.begin());
  fit_namer();
  Json json = state();
  json["undone"] = {{"slide", latest - journals_.begin()}, {"x", undone.place.x}, {"y", undone.place.y}};
  return json;
}

Json FieldSession::rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  const std::string name = text::text_key(from) == text::text_key(to) ? to : as_known(to);
  bool has_any = false;
  for (size_t slide = 0; slide < slides_.size(); ++slide) {
    if (std::ranges::count(journals_[slide].clicks(), from, &objects::Click::text) == 0) continue;
    journals_[slide].rename(from, name);
    learn_from(slide);
    has_any = true;
  }
  if (!has_any) refuse("Only your own clicks can be renamed, and this class has none. Add a class with the new name.");
  fit_namer();
  return state();
}

fs::path FieldSession::save() {
  const std::scoped_lock lock(mutex_);
  if (!namer_)
    refuse("Nothing has been learnt yet. Name at least {} objects of each of two classes.",
           objects::Namer::fewest_examples);
  for (const auto& [text, count] : example_counts_) {
    if (count < objects::Namer::fewest_examples)
      refuse(R"("{}" would be left out of the model. Name at least {} of its objects, or give those another class.)",
             text, objects::Namer::fewest_examples);
  }
  if (!fs::is_regular_file(checkpoint_) || file_sha256(checkpoint_) != checkpoint_sha256_)
    refuse(
        "{} has moved or changed since the search. Your clicks are kept; give this folder to pathvg teach as "
        "--examples.",
        checkpoint_.string());
  // The model that the search used is never replaced, since a later Save starts from it.
  fs::path folder = folder_ / "taught";
  std::error_code absent;
  for (int number = 2; fs::equivalent(folder, checkpoint_.parent_path(), absent); ++number)
    folder = folder_ / fmt::format("taught{}", number);
  OutputFolder output(folder, {"review", R"(checkpoint_best\.safetensors)"});
  outlining::write_taught_model(checkpoint_, *namer_, output.staging() / "checkpoint_best.safetensors");
  output.commit();
  return folder;
}

std::vector<std::pair<fs::path, size_t>> FieldSession::tallies() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<fs::path, size_t>> counts;
  for (size_t slide = 0; slide < slides_.size(); ++slide)
    counts.emplace_back(slides_[slide].folder, journals_[slide].clicks().size());
  return counts;
}

}  // namespace pathvg::review
