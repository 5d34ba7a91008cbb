#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tpczip/config/job_reader.hpp"
#include "tpczip/error.hpp"

namespace tpczip::config {

/// The job that a file /jobs/job.json with this content gives.
inline Job jobFrom(const std::string& text) {
  Job job;
  readJobText(text, "job.json", "/jobs", job);
  return job;
}

/// The message with which `action` refuses a job, or "accepted".
template <class Action>
std::string refusalOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::badArgument);
    return error.what();
  }
  return "accepted";
}

inline std::string refusalOfText(const std::string& text) {
  return refusalOf([&] { jobFrom(text); });
}

}  // namespace tpczip::config
