#include "tasks/steps.hpp"

#include <algorithm>

#include "config/choices.hpp"
#include "ctf/archive.hpp"
#include "report/text.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/reference.hpp"

namespace tpczip::jobs {
namespace {

bool writesAns(const config::Job& job) { return job.storage.encoding == config::Encoding::ans; }

bool findsTracks(const config::Job& job) {
  if (!job.compression.trackModel) return false;
  if (job.task != config::Task::tune || !job.tune.findTracks) return job.compression.findTracks;
  return std::count(job.tune.findTracks->begin(), job.tune.findTracks->end(), true) != 0;
}

std::string truncationOf(const FrameHeader& header) {
  const bool truncates = (header.nCompressionModes & kModeTruncate) != 0;
  if (!header.settingsKnown)
    return std::string(truncates ? "charges and widths" : "nothing") +
           ", by another program; what that rejected is unknown";
  if (!truncates) return "nothing";
  const auto kept = [](std::uint32_t bits) {
    return bits == 0 ? "not at all" : "to " + counted(bits, "significant bit");
  };
  if (header.bitsCharge == 0 && header.bitsWidth == 0) return "nothing";
  return "charges " + kept(header.bitsCharge) + ", widths " + kept(header.bitsWidth);
}

/// Deflate of the compressed columns counts as coding, not as the reading or writing that it is part of.
void moveToCoding(double deflateSeconds, double& from, StageSeconds& seconds) {
  from = std::max(0.0, from - deflateSeconds);
  seconds.coding += deflateSeconds;
}

void decodeWithReference(bool withTracks, Slot& slot) {
  const ExecSpace& exec = slot.exec;
  slot.columns.download(exec);
  exec.fence("tpczip::reference::columnsOnHost");
  detail::referenceDecompress(slot.columns.host(), withTracks, slot.frame.host());
  slot.frame.upload(exec);
  exec.fence("tpczip::reference::frameOnDevice");
}

}  // namespace

MemoryNeed needToCompress(const config::Job& job, const ClusterFrameInfo& info) {
  const std::uint64_t columns = detail::columnBytes({.nUnattachedClusters = info.shape.clusters});
  const std::uint64_t slot = detail::frameBytes(info.shape) + columns * (writesAns(job) ? 2 : 1);
  const detail::Usage usage{.kernels = job.execution.kernels,
                            .encodesAns = writesAns(job) || job.task == config::Task::tune,
                            .findsTracks = findsTracks(job)};
  return {detail::compressionBytes(info.shape, usage) + info.scratchBytes, slot, info.shape.clusters};
}

MemoryNeed needToDecompress(const config::Job& job, const CompressedFrameInfo& info, bool withTracks) {
  const FrameHeader& header = info.header;
  const FrameShape shape{header.nStoredClusters(), header.nTracks, withTracks ? header.nAttachedClusters : 0,
                         withTracks};
  const std::uint64_t columns = detail::columnBytes(header);
  const detail::Usage usage{job.execution.kernels, writesAns(job), info.ansBytes, withTracks,
                            job.decompression.filters.any()};
  return {detail::decompressionBytes(header, usage) + info.scratchBytes,
          detail::frameBytes(shape) + columns + (writesAns(job) ? columns : info.ansBytes), header.nStoredClusters()};
}

void describeFrame(const FrameHeader& header, FrameResult& result) {
  result.digest = hexText(header.digest);
  result.truncation = truncationOf(header);
  result.foundTracks = header.nFoundTracks;
  if (header.hasO2Model()) result.o2Variant = config::nameOf(static_cast<O2Variant>(header.trackModel - kTrackModelO2));
  result.clusters = {.input = header.nInputClusters,
                     .attached = header.nAttachedClusters,
                     .unattached = header.nUnattachedClusters,
                     .rejected = header.nRejectedClusters,
                     .lost = header.nLostClusters,
                     .clamped = header.nClampedClusters,
                     .cappedValues = header.nCappedValues};
}

void readClusters(FileReader& input, Slot& slot) {
  timed(slot.result.seconds.read, [&] { input.read(slot.exec, slot.result.name, slot.frame.host()); });
  slot.result.clusters.input = slot.frame.host().time.size();
  slot.frame.upload(slot.exec);
}

void takeO2Columns(Slot& slot) {
  slot.stored = {.header = slot.columns.host().header};
  slot.lacksDigest = true;
  slot.columns.upload(slot.exec);
}

void readStoredFrame(FileReader& input, Slot& slot) {
  slot.lacksDigest = false;
  StageSeconds& seconds = slot.result.seconds;
  const auto readInto = [&](auto& mirrored) {
    input.read(slot.exec, slot.result.name, mirrored.host());
    mirrored.upload(slot.exec);
  };
  timed(seconds.read, [&] {
    slot.stored = input.compressedInfo(slot.result.name);
    if (slot.stored.encoding == Encoding::ans) {
      readInto(slot.coded);
    } else {
      readInto(slot.columns);
    }
  });
  moveToCoding(input.takeInflateSeconds(), seconds.read, seconds);
  slot.result.witnesses = slot.stored.witnesses;
  describeFrame(slot.stored.header, slot.result);
}

void readRecipe(const FileReader& input, Slot& slot) {
  timed(slot.result.seconds.read, [&] {
    std::optional<detail::ctf::Words> words = detail::ctf::Archive(input).recipe(slot.result.name);
    if (!words) throw Error(ErrorKind::badData, "frame " + slot.result.name + ": was not imported from a CTF file");
    slot.recipe = {std::move(*words)};
  });
}

void writeClusters(FileWriter& output, Slot& slot, const std::optional<DecodedFrom>& from) {
  timed(slot.result.seconds.write, [&] { output.write(slot.result.name, slot.frame.host(), from); });
}

void writeCompressed(FileWriter& output, const config::Job& job, bool verified, Slot& slot) {
  StageSeconds& seconds = slot.result.seconds;
  const FrameHeader& header = slot.columns.device().header;
  timed(seconds.write, [&] {
    if (writesAns(job)) {
      output.write(slot.result.name, header, slot.coded.host(), verified, slot.result.witnesses);
    } else {
      output.write(slot.result.name, slot.columns.host(), verified, slot.result.witnesses);
    }
  });
  moveToCoding(output.takeDeflateSeconds(), seconds.write, seconds);
  describeFrame(header, slot.result);
}

void unpackColumns(Slot& slot, Workspace& workspace) {
  if (slot.stored.encoding != Encoding::ans) return;
  timed(slot.result.seconds.coding,
        [&] { decodeAns(slot.exec, slot.stored.header, slot.coded.device().view, workspace, slot.columns.device()); });
}

void decodeColumns(const config::Job& job, bool withTracks, Slot& slot, Workspace& workspace) {
  const DecompressionSettings settings{withTracks, {}};
  DeviceCompressedFrame& columns = slot.columns.device();
  const bool adopts = std::exchange(slot.lacksDigest, false);
  if (adopts) {
    adoptColumns(slot.exec, columns, settings, workspace, slot.frame.device());
    slot.stored.header = columns.header;
    describeFrame(slot.stored.header, slot.result);
  }
  if (job.decoder == config::Decoder::reference) {
    decodeWithReference(withTracks, slot);
  } else if (!adopts) {
    decompress(slot.exec, columns, settings, workspace, slot.frame.device());
  }
  // Columns of tpczip's own need no witnesses: they have the digest of their input.
  if (!columns.header.hasO2Model() || columns.header.settingsKnown) return;
  const Witnesses found = countWitnesses(slot.exec, columns, slot.frame.device(), workspace);
  if (std::exchange(slot.result.witnesses, found).value_or(found) == found) return;
  throw Error(ErrorKind::badData,
              "nWitnesses, nOffCentre or their control: are not what decoding gives: the frame is damaged");
}

void packColumns(const config::Job& job, bool verify, Slot& slot, Workspace& workspace) {
  const ExecSpace& exec = slot.exec;
  StageSeconds& seconds = slot.result.seconds;
  DeviceCompressedFrame& columns = slot.columns.device();
  if (writesAns(job)) timed(seconds.coding, [&] { encodeAns(exec, columns, workspace, slot.coded.device()); });
  if (verify) {
    timed(seconds.verify, [&] {
      if (writesAns(job)) decodeAns(exec, FrameHeader(columns.header), slot.coded.device().view, workspace, columns);
      decodeColumns(job, false, slot, workspace);
    });
  }
  if (writesAns(job)) {
    slot.coded.download(slot.exec);
  } else {
    slot.columns.download(slot.exec);
  }
}

void packO2Columns(const config::Job& job, Slot& slot, Workspace& workspace) {
  timed(slot.result.seconds.transform, [&] { decodeColumns(job, false, slot, workspace); });
  packColumns(job, writesAns(job), slot, workspace);
}

void remakePayloads(const detail::ctf::DictionaryCounts& dictionary, unsigned threads, Slot& slot) {
  slot.columns.download(slot.exec);
  slot.waitForCopies();
  timed(slot.result.seconds.coding, [&] {
    slot.ctf.payloads = detail::ctf::remakePayloads(slot.recipe.words, slot.columns.host(), dictionary, threads);
  });
}

}  // namespace tpczip::jobs
