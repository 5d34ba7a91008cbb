#pragma once

#include "tpczip/error.hpp"

namespace tpczip::app {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitWrongCall = 2;
inline constexpr int kExitStopped = 75;

inline int exitStatusOf(ErrorKind kind) { return kind == ErrorKind::badArgument ? kExitWrongCall : kExitFailed; }

}  // namespace tpczip::app
