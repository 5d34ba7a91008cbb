#include "plan/lacking_flags.hpp"

#include <nlohmann/json.hpp>

#include "report/text.hpp"

namespace tpczip::jobs {

std::string adviceOnLackingFlags(const nlohmann::json& recorded, const nlohmann::json& asked, const config::Job& job) {
  const auto wasRecorded = [&](const char* key, const nlohmann::json& value) {
    return recorded.value(key, nlohmann::json()) == value;
  };
  std::string keys;
  const auto lacks = [&](const char* key, const nlohmann::json& formerDefault) {
    if (job.gives(key) || !wasRecorded(key, formerDefault) || asked.value(key, formerDefault) == formerDefault)
      return false;
    keys.append(keys.empty() ? "" : " and ").append(key).append(" ").append(jsonText(formerDefault));
    return true;
  };
  const bool lacksTruncation = lacks("compression.truncate", true);
  const bool lacksRejection = lacks("compression.rejection", "A");
  std::string flag;
  if (lacksTruncation) flag = "--set compression.truncate=true";
  if (lacksRejection) flag = "--set compression.rejection=A";
  if (!flag.empty() && wasRecorded("compression.truncate", true) && wasRecorded("compression.rejection", "A"))
    flag = "--lossy";
  if (lacks("storage.encoding", "columns")) flag = "--encoding columns";
  if (lacks("o2.variant", "standard")) flag.append(flag.empty() ? "" : " ").append("--o2-variant standard");
  return flag.empty() ? "" : "; to take it for done, the job lacks " + flag + " (in a job file, " + keys + ")";
}

}  // namespace tpczip::jobs
