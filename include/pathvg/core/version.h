#pragma once

namespace pathvg {

/// This release, as MAJOR.MINOR.PATCH.
const char* version();

}  // namespace pathvg
