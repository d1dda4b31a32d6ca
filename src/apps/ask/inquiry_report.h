#pragma once

#include <span>

#include "apps/ask/inquiry.h"

namespace pathvg::ask {

/// The path over the slide, and each step with its crops and what was said of them.
void write_inquiry_page(const fs::path& path, const Inquiry& inquiry);

/// A list of the answers, with a link to each one's page at pages/NUMBER.html. The numbers start at 1.
void write_inquiry_index(const fs::path& path, std::span<const Inquiry> inquiries);

}  // namespace pathvg::ask
