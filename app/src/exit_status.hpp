#pragma once

#include <exception>
#include <new>
#include <stdexcept>
#include <string>

#include "tpczip/error.hpp"

namespace tpczip::jobs {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitWrongCall = 2;
inline constexpr int kExitStopped = 75;

/// The exception that is being handled, as an Error.
inline Error currentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::limit, "out of memory"};
  } catch (const std::logic_error& error) {
    return {ErrorKind::badData, std::string("internal error: ") + error.what()};
  } catch (const std::exception& error) {
    return {ErrorKind::io, error.what()};
  }
}

inline int exitStatusOf(const Error& error) {
  return error.kind() == ErrorKind::badArgument ? kExitWrongCall : kExitFailed;
}

}  // namespace tpczip::jobs
