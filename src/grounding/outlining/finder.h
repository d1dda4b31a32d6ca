#pragma once

#include "data/objects/object_file.h"
#include "data/slide/slide.h"
#include "grounding/outlining/spec.h"
#include "ml/device/runtime.h"

namespace pathvg::outlining {

class ObjectNetwork;

struct FindRequest {
  double mpp = 0;          ///< The slide's scale as far as it is known. With 0, it is taken for the training images'.
  bool has_scale = false;  ///< Whether that is sure enough to measure with.
  std::function<bool(const slide::Window&)> wants = {};  ///< Which tiles to read; by default all.
  objects::TileJournal* journal = nullptr;
  std::string progress_label = {};  ///< Empty for no progress.
};

struct Found {
  std::vector<objects::Object> objects = {};  ///< In an order that does not depend on the number of threads.
  int tile_side = 0;                          ///< In level-0 pixels.
  size_t read = 0;
  size_t resumed = 0;
  std::vector<std::pair<slide::Window, std::string>> unreadable = {};  ///< Tiles, each with the reason.
};

/// The one path from pixels to objects, which validation, eval, Predictor and search share. Each thread takes a whole
/// tile from reading to measuring, so that none waits for another. Several threads may use one finder at once.
class ObjectFinder {
 public:
  /// Takes the network out of training mode. It must be on the runtime's device. `limits` take the place of its own.
  ObjectFinder(std::shared_ptr<ObjectNetwork> network, const device::Runtime& runtime,
               std::optional<objects::Limits> limits = {});

  [[nodiscard]] const ObjectSpec& spec() const;
  [[nodiscard]] const device::Runtime& runtime() const { return runtime_; }

  /// Refuses a slide that is far coarser than the model's scale.
  [[nodiscard]] Found find(const slide::Slide& slide, const FindRequest& request) const;
  /// Reads all of an image, and refuses it if any part is damaged. `mpp` is 0 where unknown.
  [[nodiscard]] std::vector<objects::Object> find_in_image(const slide::Slide& image, double mpp) const;

 private:
  void run_network(objects::TileMaps& tile) const;

  std::shared_ptr<ObjectNetwork> network_;
  device::Runtime runtime_;
  objects::Limits limits_;
};

}  // namespace pathvg::outlining
