#pragma once

#include <string>

namespace tpczip::config {

/// Rewrites JSON as people type it into strict JSON with the same lines: comments, trailing commas and no-break spaces
/// become spaces, and True or NULL lower case. Throws for deep nesting, an open comment or a word without quotes.
std::string toStrictJson(std::string text);

}  // namespace tpczip::config
