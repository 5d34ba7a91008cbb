#include "formats/buffer_source.hpp"
#include "formats/hdf5_source.hpp"
#include "tpczip/frame_data.hpp"

namespace tpczip::detail {
namespace {

class BufferCheck : public FrameCheck {
 public:
  BufferCheck(Hdf5Source& copy, BufferSource& original) : copy_(copy), original_(original) {}

  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true}; }
  SinkMemory examine(const std::string& name) override { return {bytesOfValues(original_, name), 0}; }

  void write(FrameData& frame) override {
    if (!original_.holds(frame, true)) failAgainst(copy_, frame.name, original_, "the values differ");
  }

  SinkResult commit(const SinkEnding& /*ending*/) override { return {}; }

 private:
  Hdf5Source& copy_;
  BufferSource& original_;
};

}  // namespace

std::unique_ptr<FrameCheck> BufferSource::createCheck(Hdf5Source& copy, const CheckOptions& /*options*/) {
  return std::make_unique<BufferCheck>(copy, *this);
}

}  // namespace tpczip::detail
