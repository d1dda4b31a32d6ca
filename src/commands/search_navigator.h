#pragma once

#include "commands/ask.h"

namespace pathvg::commands {

/// A navigator that searches with the settings' checkpoint or encoder. It keeps each slide's features on disk, so that
/// a slide is encoded once for all its questions.
std::unique_ptr<ask::Navigator> search_navigator(const AskSettings& settings);

}  // namespace pathvg::commands
