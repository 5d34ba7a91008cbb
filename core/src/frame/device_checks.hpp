#pragma once

#include <functional>
#include <string>
#include <vector>

#include "execution/segments.hpp"
#include "tpczip/internal/frame_checks.hpp"

namespace tpczip::detail {

/// Checks of values on the device. All are queued first, so that one copy brings their verdicts.
class Checks {
 public:
  explicit Checks(const Context& context) : context_(&context) {}

  /// No entry may be as `firstWhere` has looked for. `fault` describes the one that is.
  void none(const Scalar& first, std::function<std::string(U32)> fault);

  /// Some entry must be.
  void some(const Scalar& first, const char* fault);

  /// `meaning` says what the limit is.
  template <class View>
  void allBelow(const std::string& name, const View& column, U32 limit, const std::string& meaning) {
    const UnmanagedView<typename View::const_value_type> values = column;
    none(firstAtLeast(*context_, values, limit), [=, context = context_](U32 entry) {
      return name + ": entry " + std::to_string(entry) + " is " + std::to_string(context->fetch(values, entry)) +
             ", but must be below " + std::to_string(limit) + " (" + meaning + ")";
    });
  }

  /// The segments with these lengths, which must add up to `total`, the number of `what`.
  template <class View>
  Segments addUp(const std::string& name, const View& column, UnmanagedView<U32> starts, U64 total, const char* what) {
    const UnmanagedView<typename View::const_value_type> lengths = column;
    equal(name, scanLengths(*context_, lengths, starts), total, what);
    return {starts, lengthOf(lengths), total};
  }

  /// Waits, and throws for the first check that failed. Until then no kernel may rely on what is checked.
  void finish() const;

 private:
  void equal(const std::string& name, const Scalar& sum, U64 total, const char* what);

  const Context* context_;
  std::vector<std::function<void()>> verdicts_;
};

/// Where the tracks and the rows of unattached clusters lie in the columns.
struct ColumnLayout {
  Segments tracks;
  Segments rows;

  /// The memory for it, in a direction's scratch.
  struct Starts {
    UnmanagedView<U32> tracks;
    UnmanagedView<U32> rows;

    Starts(ScratchLayout& layout, const FrameHeader& header)
        : tracks(layout.buffer<U32>(header.nTracks + 1)), rows(layout.buffer<U32>(kSectorRows + 1)) {}
  };
};

/// The counts must add up, and every track must have a cluster.
ColumnLayout checkCounts(const Context& context, Checks& checks, const DeviceCompressedFrame& compressed,
                         const ColumnLayout::Starts& starts);

/// The times in their columns must have 24 bits.
void checkTrackTimes(Checks& checks, const DeviceCompressedFrame& compressed);
void checkRowTimes(Checks& checks, const DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail
