#include "audit/accounts.hpp"
#include "audit/own_column_search.hpp"
#include "formats/baggage.hpp"
#include "formats/hdf5_source.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/reference.hpp"

namespace tpczip::detail {
namespace {

/// Compares what two HDF5 files carry beside their clusters.
class CarriedCheck : public FrameCheck {
 public:
  CarriedCheck(Hdf5Source& copy, Hdf5Source& original, const CheckOptions& options)
      : copy_(copy), original_(original), audited_(options.auditedSettings) {}

  void accountForRoot() override { detail::accountForRoot(original_.file(), copy_.file()); }

  void write(FrameData& frame) override {
    if (audited_) return accountForFrame(original_.file(), copy_.file(), frame.name);
    compareCarried(frame.name);
    if (original_.info().kind == FileKind::clusters)
      within(copy_.path(), [&] { compareOwnColumns(original_.file(), copy_.file(), frame.name); });
  }

  SinkResult commit(const SinkEnding& /*ending*/) override {
    if (!audited_) compareCarried(std::nullopt);
    return {};
  }

 protected:
  Hdf5Source& copy_;
  Hdf5Source& original_;
  std::optional<CompressionSettings> audited_;

 private:
  void compareCarried(const std::optional<std::string>& frame) {
    const Inventory before = original_.file().inventory(frame);
    if (const auto difference = before.differenceIn(copy_.file().inventory(frame)))
      failAgainst(copy_, frame.value_or(""), original_, *difference);
  }
};

class ClusterFileCheck : public CarriedCheck {
 public:
  using CarriedCheck::CarriedCheck;

  [[nodiscard]] SinkNeeds needs() const override { return {.clusters = true}; }

  SinkMemory examine(const std::string& name) override {
    const ClusterFrameInfo info = original_.clusterInfo(name);
    hasTracks_ = hasTracks_ || info.shape.tracks != 0 || info.shape.hasAttachment;
    return {frameBytes(info.shape) + info.scratchBytes, frameBytes(info.shape)};
  }

  void fetch(FrameData& frame) override {
    FrameData read{frame.name, frame.exec, std::exchange(baggageOf(frame).original, {})};
    original_.read(read);
    baggageOf(frame).original = std::move(read.clusters);
  }

  void prepare(FrameData& frame) override {
    const HostFrame& original = baggageOf(frame).original;
    FrameHeader& header = frame.info.header;
    within("against " + original_.path(), [&] {
      const Comparison comparison =
          compareWithOriginal(original, audited_.value_or(settingsOf(header)), frame.clusters);
      if (!comparison.equal()) failFile(comparison.describe());
      if (header.settingsKnown && header.nInputClusters != original.time.size()) {
        failFile("nInputClusters: is " + std::to_string(header.nInputClusters) + ", but the original has " +
                 std::to_string(original.time.size()));
      }
      header.nCappedValues = comparison.nCappedValues;  // The first release did not record it.
    });
  }

  SinkResult commit(const SinkEnding& ending) override {
    SinkResult result = CarriedCheck::commit(ending);
    if (audited_) result.notKept.insert("the order of the clusters within a row");
    if (audited_ && hasTracks_) result.notKept.insert("the tracker's tracks and attachment words");
    return result;
  }

 private:
  bool hasTracks_ = false;
};

/// The copy has been decoded to its own digest, so equal headers mean equal clusters.
class CompressedFileCheck : public CarriedCheck {
 public:
  using CarriedCheck::CarriedCheck;

  SinkMemory examine(const std::string& name) override {
    CompressedFrameInfo before = original_.compressedInfo(name);
    CompressedFrameInfo after = copy_.compressedInfo(name);
    // The rest, which both files must have alike, stands for a digest that one of them lacks.
    for (FrameHeader* header : {&before.header, &after.header}) {
      if (before.lacksDigest || after.lacksDigest)
        header->digest = header->nLostClusters = header->nClampedClusters = 0;
    }
    if (before.header != after.header) failAgainst(copy_, name, original_, "the headers differ");
    return {};
  }
};

}  // namespace

std::unique_ptr<FrameCheck> Hdf5Source::createCheck(Hdf5Source& copy, const CheckOptions& options) {
  if (info_.kind == FileKind::clusters) return std::make_unique<ClusterFileCheck>(copy, *this, options);
  return std::make_unique<CompressedFileCheck>(copy, *this, options);
}

}  // namespace tpczip::detail
