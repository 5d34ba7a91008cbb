#include "report/spool.hpp"

#include <fcntl.h>

#include <utility>

#include "tpczip/internal/pending_file.hpp"

namespace tpczip::jobs {

Spool::Spool(const config::Path& path)
    : file_(fcntl(detail::PendingFile(path).descriptor().number(), F_DUPFD_CLOEXEC, 0)) {}

Spool::Ticket Spool::keep(std::string text) {
  try {
    file_.write(end_, text.data(), text.size());
  } catch (const Error&) {
    return {0, 0, std::move(text)};
  }
  return {std::exchange(end_, end_ + text.size()), text.size(), {}};
}

std::string Spool::fetch(const Ticket& ticket) const {
  if (ticket.size == 0) return ticket.text;
  std::string text(ticket.size, '\0');
  file_.read(ticket.offset, text.data(), text.size());
  return text;
}

}  // namespace tpczip::jobs
