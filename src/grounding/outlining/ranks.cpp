#include "grounding/outlining/ranks.h"

#include <nlohmann/json.hpp>

#include "base/core/progress.h"
#include "grounding/outlining/network.h"
#include "ml/nn/initialization.h"
#include "ml/nn/weights.h"

namespace pathvg::outlining {

std::shared_ptr<ObjectNetwork> share_network(std::shared_ptr<ObjectNetwork> network, const dist::Group& group,
                                             const device::Runtime& runtime) {
  const std::string metadata = group.from_main([&] { return Json(network->spec.to_metadata()).dump(); });
  if (!group.is_main()) {
    const nn::SkipInitialization replaced;
    network =
        std::make_shared<ObjectNetwork>(ObjectSpec::from_metadata(Json::parse(metadata).get<tensors::Metadata>()));
  }
  network->to(runtime.device, runtime.dtype);
  group.broadcast(nn::weights_of(*network));
  return network;
}

std::vector<std::vector<objects::Object>> find_in_images(const ObjectFinder& finder,
                                                         std::span<const datasets::LabelledImage> images,
                                                         const dist::Group& group,
                                                         const std::function<void()>& between_images) {
  std::vector<std::vector<objects::Object>> found;
  Progress progress({"outlining", "images", std::ssize(images)});
  while (found.size() < images.size()) {
    between_images();
    const size_t own = found.size() + group.rank();
    const std::string bytes =
        own < images.size() ? objects::to_bytes(finder.find_in_image(slide::Slide(images[own].file), images[own].mpp))
                            : "";
    for (const std::string& of_rank : group.gather(bytes)) {
      if (found.size() < images.size()) found.push_back(objects::objects_from_bytes(of_rank));
    }
    progress.update(std::ssize(found));
  }
  return found;
}

}  // namespace pathvg::outlining
