#pragma once

#include "apps/search/object_result.h"
#include "apps/search/options.h"
#include "data/slide/cohort.h"
#include "grounding/outlining/finder.h"

namespace pathvg::search {

class ResultFolder;

/// Searches slides with one or several objects models, one slide at a time. A slide's folder keeps what each model
/// found, so that other sentences need no network.
class ObjectSearch {
 public:
  /// Without texts, it finds every class.
  ObjectSearch(std::span<const fs::path> checkpoints, std::span<const std::string> texts, SearchOptions options,
               const device::Runtime& runtime);

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }
  [[nodiscard]] const std::vector<objects::ObjectClass>& classes() const { return classes_; }

  /// As SlideJob::run. `visit` gets the slide's objects, if it is given.
  [[nodiscard]] SlideOutcome run(const slide::ListedSlide& listed, const fs::path& folder,
                                 const ObjectVisitor& visit = {}) const;

 private:
  struct Model {
    outlining::ObjectFinder finder;
    std::string name;
    std::string key;  ///< A digest of all that its answers depend on.
  };

  /// Null `results` write nothing.
  void search(const SearchOptions& options, ResultFolder* results, SlideOutcome& outcome,
              const ObjectVisitor& visit) const;
  /// Takes a model's objects from the folder if they have this key, and otherwise finds them. Adds to the record's
  /// tiles.
  void add_findings(size_t model, const slide::Slide& slide, const std::string& key, ResultFolder* results,
                    ObjectResult& result) const;

  std::vector<Model> models_;
  std::vector<objects::ObjectClass> classes_;
  std::vector<std::string> texts_;
  SearchOptions options_;
};

}  // namespace pathvg::search
