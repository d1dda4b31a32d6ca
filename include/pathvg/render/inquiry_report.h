#pragma once

#include <span>

#include "pathvg/agent/inquiry.h"

namespace pathvg::render {

/// The path over the slide, and each step with its crops and what was said of them.
void write_inquiry_page(const fs::path& path, const agent::Inquiry& inquiry);

/// A list of the answers, with a link to each one's page at pages/NUMBER.html. The numbers start at 1.
void write_inquiry_index(const fs::path& path, std::span<const agent::Inquiry> inquiries);

}  // namespace pathvg::render
