#include "tpczip/jobs/packing.hpp"

#include "config/keys.hpp"

namespace tpczip::jobs {
namespace {

template <class AnyJob, class Visitor>
void visitJob(AnyJob& job, Visitor& visit) {
  // The settings go whole, since they have a member that follows from a key without being one.
  visit(job.file, job.givenKeys, job.outputDescriptor, job.compression);
  config::forEachKey(job, [&](std::string_view /*key*/, auto& member, config::Bounds /*bounds*/) { visit(member); });
}

}  // namespace

void visitMembers(const config::Job& job, Packer& visit) { visitJob(job, visit); }
void visitMembers(config::Job& job, Unpacker& visit) { visitJob(job, visit); }

}  // namespace tpczip::jobs
