"""The driver of the perf suite; see docs/perf-suite.md."""
