#pragma once

#include "plan/plan.hpp"

namespace tpczip::jobs {

/// The shard's files, in the order given. Shards get about equal bytes, and agree as long as they see the same inputs.
std::vector<PlannedFile> filesOfShard(const std::vector<PlannedFile>& files, config::Shard shard);

/// report.json becomes report.shard-2-of-8.json. A name whose last number is the shard's is its own already.
config::Path reportOfShard(const config::Path& report, config::Shard shard);

}  // namespace tpczip::jobs
