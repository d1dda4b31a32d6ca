#include "commands/settings.h"
#include "ml/tiles/embedding.h"

namespace pathvg::commands {
namespace {

constexpr int embed_format_version = 1;

Json run_embed(const Call& call) {
  const auto settings = settings_from<tiles::EmbedSettings>(call.flags);
  require(!settings.encoder.empty(), "encoder");
  require(!settings.slide.empty(), "slide");
  require(!settings.output_dir.empty(), "output_dir");
  return call.on_ranks(settings.dist, [&](const dist::Group& group) {
    const std::vector<tiles::EmbeddedSlide> slides = tiles::embed_slides(settings, group);
    Json result = {{"version", embed_format_version}, {"slides", Json::array()}};
    if (!group.is_main()) return result;
    std::string text;
    std::vector<std::string> errors;
    for (const tiles::EmbeddedSlide& slide : slides) {
      result["slides"].push_back(slide.to_json());
      if (!slide.error.empty()) errors.push_back(slide.error);
      text += fmt::format("{:<10}{:7} tiles  {}\n", slide.status, slide.tiles,
                          (slide.status == "failed" ? slide.slide : slide.file).string());
    }
    call.print("{}", settings.json ? json_line(result) : text);
    call.refuse_errors(errors, fmt::format("of {} slides failed, wholly or in part", slides.size()));
    return result;
  });
}

}  // namespace

Command embed_command() {
  return {"embed",
          "Turn each tile of whole slides into a foundation encoder's features",
          "--encoder owkin/phikon --slide slides --output_dir features",
          "encoder slide output_dir tile_size magnification mpp region device nproc_per_node",
          declared<tiles::EmbedSettings>(),
          run_embed};
}

}  // namespace pathvg::commands
