#include "report/supervisor.hpp"

#include <algorithm>

#include "machine/system_files.hpp"
#include "report/console.hpp"

namespace tpczip::jobs::supervisor {

bool isListening() { return countInEnvironment("TPCZIP_SUPERVISED").value_or(0) == 1; }

void tell(const std::string& kind, std::string text) {
  std::ranges::replace(text, '\n', ' ');
  console::relay(false, kind + ": " + text + "\n");
}

}  // namespace tpczip::jobs::supervisor
