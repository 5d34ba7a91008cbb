#include "tasks/steps.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "report/frame_description.hpp"
#include "report/inexactness.hpp"
#include "tasks/memory_need.hpp"
#include "tasks/variant_choice.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/excerpt.hpp"
#include "tpczip/internal/filters.hpp"
#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/reach.hpp"
#include "tpczip/internal/recoding.hpp"
#include "tpczip/internal/reference.hpp"
#include "tpczip/witnesses.hpp"

namespace tpczip::jobs {
void refuseInexactFrame(const config::Job& job, const FrameSource& source, const Slot& slot) {
  constexpr const char* kHowToMendArchive =
      "; to find the variant anew or to give another field, import the original again with --overwrite-stale, or "
      "export this archive and import that if the original is gone";
  const auto inexactness = inexactnessOf(slot.result);
  if (!inexactness || job.acceptInexact) return;
  throw Error(ErrorKind::badData,
              inexactness->words + (source.info().isFromO2 ? "" : kHowToMendArchive) +
                  "; --accept-inexact, or accept_inexact=True in Python, gives the clusters as they decode");
}

namespace {

std::vector<std::uint32_t> reachOfSlot(Slot& slot) {
  return reachOf(slot.exec, slot.columns.device(), slot.coded.device().view);
}

void expectReach(const Slot& slot, const std::vector<std::uint32_t>& decoded) {
  if (slot.host.reach.empty() || slot.host.reach == decoded) return;
  throw Error(
      ErrorKind::badData,
      "reach: is not the index of this frame; the clusters are intact, and `tpczip repack --archive` makes it anew");
}

void decodeWithReference(bool withTracks, Slot& slot) {
  const ExecSpace& exec = slot.exec;
  slot.columns.download(exec);
  exec.fence("tpczip::reference::columnsOnHost");
  detail::referenceDecompress(slot.columns.host(), withTracks, slot.frame.host());
  slot.frame.upload(exec);
  exec.fence("tpczip::reference::frameOnDevice");
}

std::vector<std::uint64_t> hashesOfColumns(const HostCompressedFrame& columns) {
  std::vector<std::uint64_t> hashes;
  forEachColumn(
      [&](ColumnInfo, const auto& view) {
        hashes.push_back(detail::hashBytes(view.data(), view.size() * sizeof(*view.data())));
      },
      columns);
  return hashes;
}

}  // namespace

void moveToCoding(double codingSeconds, double& from, StageSeconds& seconds) {
  from = std::max(0.0, from - codingSeconds);
  seconds.coding += codingSeconds;
}

Filters selectionToRead(const config::Job& job) {
  return job.decoder == config::Decoder::reference ? Filters{} : job.decompression.filters;
}

void readFrame(FrameSource& source, Slot& slot) {
  StageSeconds& seconds = slot.result.seconds;
  const bool isCompressed = source.info().kind == FileKind::compressed;
  const auto upload = [&slot, isCompressed] {
    if (!isCompressed) return slot.frame.upload(slot.exec);
    slot.host.info.encoding == Encoding::ans ? slot.coded.upload(slot.exec) : slot.columns.upload(slot.exec);
  };
  slot.host.name = slot.result.name;
  slot.host.reach.clear();
  slot.host.excerpt.reset();
  Unpacking unpack;
  timed(seconds.read, [&] {
    if (slot.packsWithKernels) {
      unpack = source.readPacked(slot.host);
    } else {
      source.read(slot.host);
    }
    if (!unpack) upload();
  });
  if (isCompressed) {
    describeFrame(slot.host.info, slot.result);
    moveToCoding(source.takeCodingSeconds(), seconds.read, seconds);
  } else {
    slot.result.clusters.input = slot.host.clusters.time.size();
  }
  if (!unpack) return;
  slot.finishReading = [unpack, upload, &sum = isCompressed ? seconds.coding : seconds.read] {
    timed(sum, unpack);
    upload();
  };
}

bool maySkipO2sDecoder(const config::Job& job, const Slot& slot) {
  return slot.host.info.encoding == Encoding::ans && detail::isRecoded(slot.host.coded) &&
         job.decoder != config::Decoder::reference;
}

void unpackColumns(Slot& slot, Workspace& workspace) {
  if (slot.host.info.encoding != Encoding::ans) return;
  timed(slot.result.seconds.coding, [&] {
    decodeAns(slot.exec, slot.host.info.header, slot.coded.device().view, workspace, slot.columns.device());
  });
}

void decodeColumns(const config::Job& job, bool withTracks, Slot& slot, Workspace& workspace) {
  const DecompressionSettings settings{withTracks, {}};
  DeviceCompressedFrame& columns = slot.columns.device();
  const bool adopts = std::exchange(slot.host.info.lacksDigest, false);
  std::optional<Witnesses> counted;
  if (adopts) {
    if (std::exchange(slot.needsVariant, false)) {
      counted = adoptWithBestVariant(settings, slot, workspace);
    } else {
      adoptColumns(slot.exec, columns, settings, workspace, slot.frame.device());
    }
    slot.host.info.header = columns.header;
    describeFrame(slot.host.info, slot.result);
  }
  // A job that writes `ans` needs the index for selections, and one that checks a file holds it against the stored one.
  const bool checksReach = (job.task == config::Task::verify || job.audit) && !slot.host.reach.empty();
  const bool indexes = (writesAns(job) || checksReach) && columns.reach.size() != 0;
  const bool byReference = job.decoder == config::Decoder::reference;
  if (!adopts && indexes) decompressAndIndex(slot.exec, columns, settings, workspace, slot.frame.device());
  if (!adopts && !indexes && !byReference) decompress(slot.exec, columns, settings, workspace, slot.frame.device());
  if (byReference) decodeWithReference(withTracks, slot);
  // Columns of tpczip's own need no witnesses: they have the digest of their input.
  if (!columns.header.hasO2Model() || columns.header.settingsKnown) return;
  const Witnesses found = counted ? *counted : countWitnesses(slot.exec, columns, slot.frame.device(), workspace);
  if (std::exchange(slot.result.witnesses, found).value_or(found) == found) return;
  throw Error(ErrorKind::badData,
              "nWitnesses, nOffCentre or their control: are not what decoding gives: the frame is damaged");
}

void decodeAsCheck(const config::Job& job, Slot& slot, Workspace& workspace) {
  const bool indexesOwnColumns = !slot.host.reach.empty() && detail::isRecoded(slot.host.coded);
  if (indexesOwnColumns) {
    timed(slot.result.seconds.verify, [&] {
      const FrameHeader& header = slot.host.info.header;
      const auto coded = slot.coded.device().view;
      detail::decodeRecoded(slot.exec, header, coded, false, workspace, slot.columns.device());
      decompressAndIndex(slot.exec, slot.columns.device(), {}, workspace, slot.frame.device());
      expectReach(slot, detail::reachOfRecoded(slot.exec, header, slot.columns.device(), coded));
    });
  }
  unpackColumns(slot, workspace);
  timed(slot.result.seconds.transform, [&] { decodeColumns(job, false, slot, workspace); });
  if (!indexesOwnColumns) expectReach(slot, reachOfSlot(slot));
}

void decodeForUser(const config::Job& job, const FrameSource& source, Slot& slot, Workspace& workspace) {
  if (slot.host.excerpt) {
    refuseInexactFrame(job, source, slot);
    return timed(slot.result.seconds.transform, [&] {
      decompressExcerpt(slot.exec, *slot.host.excerpt, slot.coded.device().view, job.decompression, workspace,
                        slot.columns.device(), slot.frame.device(), slot.keptTracks);
    });
  }
  const bool withTracks = job.decompression.withTracks;
  const CompressedFrameInfo& info = slot.host.info;
  const bool skipsO2sModel = maySkipO2sDecoder(job, slot);
  if (skipsO2sModel) {
    timed(slot.result.seconds.coding, [&] {
      detail::decodeRecoded(slot.exec, info.header, slot.coded.device().view, withTracks, workspace,
                            slot.columns.device());
    });
  } else {
    unpackColumns(slot, workspace);
  }
  timed(slot.result.seconds.transform, [&] {
    if (skipsO2sModel) {
      detail::decompressRecoded(slot.exec, info.header, slot.columns.device(), withTracks, workspace,
                                slot.frame.device());
    } else {
      decodeColumns(job, withTracks, slot, workspace);
    }
    refuseInexactFrame(job, source, slot);
    detail::applyFilters(slot.exec, job.decompression.filters, workspace, slot.frame.device(),
                         slot.host.info.hasOwnColumns ? &slot.kept : nullptr, &slot.keptTracks);
    // The workspace's next frame runs on another instance.
    if constexpr (kHasOwnDeviceMemory) slot.exec.fence("tpczip::filtered");
  });
}

void packColumns(const config::Job& job, bool verify, Slot& slot, Workspace& workspace) {
  const ExecSpace& exec = slot.exec;
  StageSeconds& seconds = slot.result.seconds;
  DeviceCompressedFrame& columns = slot.columns.device();
  slot.host.reach.clear();
  timed(seconds.coding, [&] {
    if (std::exchange(slot.mayRecode, false)) {
      slot.host.reach = detail::encodeSmallest(exec, columns, job.compression.findTracks, workspace, slot.recoding,
                                               slot.coded.device());
    } else if (writesAns(job)) {
      encodeAns(exec, columns, workspace, slot.coded.device());
      slot.host.reach = reachOfSlot(slot);
    }
  });
  if (verify) {
    timed(seconds.verify, [&] {
      if (writesAns(job)) decodeAns(exec, FrameHeader(columns.header), slot.coded.device().view, workspace, columns);
      decodeColumns(job, false, slot, workspace);
      if (!writesAns(job)) return;
      std::vector<std::uint32_t> decoded = reachOfSlot(slot);
      expectReach(slot, decoded);
      slot.host.reach = std::move(decoded);
    });
  }
  if (writesAns(job)) {
    slot.coded.download(slot.exec);
  } else {
    slot.columns.download(slot.exec);
  }
  slot.host.info = {.header = columns.header,
                    .encoding = writesAns(job) ? Encoding::ans : Encoding::columns,
                    .verified = verify,
                    .witnesses = slot.result.witnesses};
  describeFrame(slot.host.info, slot.result);
}

void packDecodedColumns(const config::Job& job, Slot& slot, Workspace& workspace) {
  packColumns(job, false, slot, workspace);
  slot.host.info.verified = true;
  if (!writesAns(job)) return;
  timed(slot.result.seconds.verify, [&] {
    const std::vector<std::uint64_t> before = hashesOfColumns(slot.columns.host());
    decodeAns(slot.exec, slot.host.info.header, slot.coded.device().view, workspace, slot.columns.device());
    slot.columns.download(slot.exec);
    slot.exec.fence("tpczip::verify::columnsOnHost");
    if (hashesOfColumns(slot.columns.host()) != before)
      throw Error(ErrorKind::badData, "ans: does not decode to the columns that were coded");
  });
}

}  // namespace tpczip::jobs
