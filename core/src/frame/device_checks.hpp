#pragma once

#include <string>

#include "frame/checks.hpp"
#include "support/offsets.hpp"

namespace tpczip::detail {

/// Throws, naming the first entry, unless all are below `limit`. `meaning` says what the limit is.
template <class View>
void checkBelow(const Launcher& launcher, const std::string& name, const View& values, U32 limit, const char* meaning) {
  const auto entry = firstAtLeast(launcher, values.data(), values.size(), limit);
  if (!entry) return;
  failData(name + ": entry " + std::to_string(*entry) + " is " +
           std::to_string(launcher.fetch(values.data() + *entry)) + ", but must be below " + std::to_string(limit) +
           " (" + meaning + ")");
}

/// The segments with these lengths. Throws unless they add up to `total`, which is the number of `what`.
template <class View>
Segments checkedSegments(const Launcher& launcher, const std::string& name, const View& lengths, U64 total,
                         const char* what) {
  const Segments segments = segmentsOf(launcher, name, lengths.data(), static_cast<U32>(lengths.size()));
  if (segments.total != total) {
    failData(name + ": adds up to " + std::to_string(segments.total) + ", but there are " + std::to_string(total) +
             " " + what);
  }
  return segments;
}

/// Where the tracks and the rows of unattached clusters lie in the columns.
struct ColumnLayout {
  Segments tracks;
  Segments rows;
};

/// Throws unless the counts add up, and every track has a cluster.
ColumnLayout checkedCounts(const Launcher& launcher, const DeviceCompressedFrame& compressed);

/// Each throws unless the times in its columns have 24 bits.
void checkTrackTimes(const Launcher& launcher, const DeviceCompressedFrame& compressed);
void checkRowTimes(const Launcher& launcher, const DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail
