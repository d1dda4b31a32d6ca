#include "pathvg/core/version.h"

namespace pathvg {

const char* version() { return PATHVG_VERSION; }

}  // namespace pathvg
