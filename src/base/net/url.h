#pragma once

#include <string>

namespace pathvg::net {

/// Escapes a file's path for use in a URL, keeping its slashes.
std::string escape_url_path(const std::string& path);

/// Turns each %XX back into its byte.
std::string unescape_url(const std::string& url);

}  // namespace pathvg::net
