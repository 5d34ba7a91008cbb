#pragma once

#include <string>

namespace tpczip::config {

/// Rewrites JSON as people type it into strict JSON with the same lines: comments, trailing commas and no-break spaces
/// become spaces, and True or NULL lower case. Throws if it is nested too deep or a comment has no end.
std::string toStrictJson(std::string text);

}  // namespace tpczip::config
