#pragma once

#include "pathvg/api/ask.h"

namespace pathvg::api {

/// A navigator that searches with the settings' checkpoint or encoder. It keeps each slide's features on disk, so that
/// a slide is encoded once for all its questions.
std::unique_ptr<agent::Navigator> search_navigator(const AskSettings& settings);

}  // namespace pathvg::api
