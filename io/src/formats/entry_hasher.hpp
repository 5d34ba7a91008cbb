#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ctf/writing/new_entry.hpp"
#include "ctf/writing/other_detectors.hpp"
#include "formats/formats.hpp"

namespace tpczip::detail {

/// Makes of each frame the entry that a new CTF file would have, but does not code it.
class EntryHasher : public FrameCheck {
 public:
  EntryHasher(Source& origin, std::vector<std::uint64_t>& hashes, unsigned threads);

  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true}; }
  SinkMemory examine(const std::string& name) override;
  void fetch(FrameData& frame) override;
  void prepare(FrameData& frame) override;
  void write(FrameData& frame) override;
  SinkResult commit(const SinkEnding& /*ending*/) override { return {}; }
  void accountForRoot() override;

  /// Of the new file's tree.
  void describe(ctf::TreeShape& shape) const;
  [[nodiscard]] const ctf::OtherDetectors& others() const { return others_; }

 private:
  Source& origin_;
  ctf::CtfFile* file_;
  ctf::OtherDetectors others_;
  std::vector<std::uint64_t>& hashes_;
  unsigned threads_;
};

inline constexpr std::uint32_t kBitOfTpc = 2;

}  // namespace tpczip::detail
