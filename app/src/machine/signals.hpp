#pragma once

namespace tpczip::app {

/// From now on SIGTERM, SIGINT and their like end the process with the status for "stopped", leaving no temporary.
void catchStopSignals();

/// From now on such a signal sets `stopRequested`, so that a thread which watches it can report first.
void deferStopSignals();
bool stopRequested();

/// Removes this process's temporaries and ends it at once, whatever its other threads are doing.
[[noreturn]] void exitAtOnce(int status);

}  // namespace tpczip::app
