#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// One value as it was written. Numbers stay text until the key's type is known, so "4" and 4 are read alike.
struct Scalar {
  enum class Kind : std::uint8_t { null, boolean, number, text };
  Kind kind = Kind::text;
  std::string text;
};

/// What a key was given: one scalar, or a list of them.
struct Value {
  std::vector<Scalar> items;
  bool isList = false;
};

/// Whether `key` names a group of keys, such as "compression".
bool isSection(const std::string& key);

/// Throws, naming the nearest right key, unless `key` is a key or a section.
void checkKeyIsKnown(const std::string& key);

/// Converts and checks the value, and stores it with what it implies. Relative paths start at `folder`.
void assign(const std::string& key, const Value& value, const Path& folder, Job& job);

}  // namespace tpczip::config
