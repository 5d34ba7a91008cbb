#pragma once

#include <cstdint>
#include <string>

#include "tpczip/config/job.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::jobs {

/// Keeps texts in a file without a name, so that memory does not grow with the length of a job.
class Spool {
 public:
  struct Ticket {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::string text;  ///< If the disk did not take it.
  };

  /// Without a file.
  Spool() = default;
  /// On the disk of `path`. The text of its error does not name that.
  explicit Spool(const config::Path& path);

  Ticket keep(std::string text);
  [[nodiscard]] std::string fetch(const Ticket& ticket) const;

 private:
  Descriptor file_;
  std::uint64_t end_ = 0;
};

}  // namespace tpczip::jobs
