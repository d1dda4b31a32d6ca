#pragma once

#include "apps/viewing/actions.h"
#include "base/net/chat.h"
#include "data/regions/viewing_record.h"

namespace pathvg::viewing {

/// Has a vision-language model draft an impression of the slide, and for each of the `most` longest actions, what it
/// shows and why it was looked at. The model gets pictures of the tissue, and nothing that names the slide or a person.
void add_drafts(ViewingRecord& record, net::Chat& model, size_t most, int parallel);

}  // namespace pathvg::viewing
