#include "implications.hpp"

namespace tpczip::config {

void applyImplications(Job& job) {
  if (!job.gives("compression.truncate"))
    job.compression.truncate = job.gives("compression.charge_bits") || job.gives("compression.width_bits");
  if (!job.gives("compression.rejection"))
    job.compression.rejection = job.gives("compression.reject_qpt_b5") ? Rejection::A : Rejection::none;
  if (!job.gives("storage.encoding") || !job.storage.encoding)
    job.storage.encoding = job.task == Task::importO2 ? std::nullopt : std::optional(Encoding::columns);
  job.compression.o2Variant = variantNamedBy(job.o2Variant).value_or(O2Variant::standard);
}

}  // namespace tpczip::config
