#pragma once

#include <stdexcept>
#include <string>

namespace tpczip {

enum class ErrorKind {
  badData,      ///< An input breaks its format's rules, is damaged, or fails a check.
  tooNew,       ///< A file needs a later release: its version, encoding or track model is unknown.
  limit,        ///< A frame is too large for the format or for the memory.
  io,           ///< The system refused to read or write.
  badArgument,  ///< A wrong call, setting or job file.
};

/// A fault of the input or the call. Its text is one line. Faults of tpczip itself are std::logic_error.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

  /// The same error with `place`, such as a file or a frame, named first.
  [[nodiscard]] Error within(const std::string& place) const { return {kind_, place + ": " + what()}; }

 private:
  ErrorKind kind_;
};

}  // namespace tpczip
