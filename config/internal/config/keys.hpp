#pragma once

#include <limits>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// The numbers that a key takes, both ends included.
struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
};

inline constexpr Bounds kFieldBounds{-100, 100};
inline constexpr Bounds kTimeBinBounds{0, 2147483647};

/// Calls visit(name, member, bounds) for each key of a row of `o2.runs`.
template <class AnyExpectations, class Visitor>
void forEachCondition(AnyExpectations& values, const Visitor& visit) {
  visit("solenoid_bz", values.solenoidBz, kFieldBounds);
  visit("max_time_bin", values.maxTimeBin, kTimeBinBounds);
}

/// The groups `o2`, `labels` and `skim`.
template <class AnyJob, class Visitor>
void forEachKeyForO2(AnyJob& job, const Visitor& visit) {
  constexpr Bounds any;
  constexpr Bounds margin{0, 1e9};

  visit("o2.variant", job.o2Variant, any);
  visit("o2.accept_inexact", job.acceptInexact, any);
  visit("o2.dictionary", job.dictionaries, any);
  visit("o2.runs", job.runs, any);
  visit("o2.modes", job.o2Modes, Bounds{0, 7});

  visit("labels.run", job.labels.run, Bounds{0, 2147483647});
  visit("labels.first_orbit", job.labels.firstOrbit, Bounds{0, 4294967295});
  visit("labels.creation_time", job.labels.creationTime, Bounds{0, 1e14});

  visit("skim.margin_back", job.skim.marginBack, margin);
  visit("skim.margin_forward", job.skim.marginForward, margin);
  // A speed in another unit, such as cm a time bin or mm/us, lies outside.
  visit("skim.drift_speed", job.skim.driftSpeed, Bounds{1, 10});
  visit("skim.time_offset", job.skim.timeOffset, Bounds{-20, 20});
  visit("skim.max_eta", job.skim.maxEta, Bounds{0, 10});
  visit("skim.max_vertex_z", job.skim.maxVertexZ, Bounds{0, 1000});
  visit("skim.orbits_per_frame", job.skim.orbitsPerFrame, Bounds{1, 65536});
}

/// Calls visit(key, member, bounds) for each key. job.schema.json lists the same keys.
template <class AnyJob, class Visitor>
void forEachKey(AnyJob& job, const Visitor& visit) {
  constexpr Bounds any;
  constexpr Bounds bits{0, 16};
  constexpr Bounds charge{0, 65535};
  constexpr Bounds timeBin = kTimeBinBounds;
  constexpr Bounds qPt{0, 1e9};
  constexpr Bounds field = kFieldBounds;

  visit("task", job.task, any);
  visit("input", job.input, any);
  visit("input_list", job.inputList, any);
  visit("output", job.output, any);
  visit("input_root", job.inputRoot, any);
  visit("overwrite", job.overwrite, any);
  visit("salvage", job.salvage, any);
  visit("format", job.format, any);
  visit("drop_unplaced", job.dropUnplaced, any);
  visit("fill_unwritten", job.fillUnwritten, any);
  visit("not_per_cluster", job.notPerCluster, any);
  visit("audit", job.audit, any);
  visit("report", job.report, any);
  visit("against", job.against, any);
  visit("windows", job.windows, any);
  visit("frames", job.frames, any);
  visit("shard", job.shard, any);
  visit("dry_run", job.dryRun, any);
  visit("quiet", job.quiet, any);
  visit("json", job.json, any);

  visit("compression.truncate", job.compression.truncate, any);
  visit("compression.differences", job.compression.differences, any);
  visit("compression.track_model", job.compression.trackModel, any);
  visit("compression.find_tracks", job.compression.findTracks, any);
  visit("compression.model", job.compression.model, any);
  visit("compression.sort_order", job.compression.sortOrder, any);
  visit("compression.rejection", job.compression.rejection, any);
  visit("compression.reject_qpt_b5", job.compression.rejectQPtB5, qPt);
  visit("compression.charge_bits", job.compression.chargeBits, bits);
  visit("compression.width_bits", job.compression.widthBits, bits);
  visit("compression.verify", job.verify, any);

  visit("storage.encoding", job.storage.encoding, any);
  visit("storage.deflate_level", job.storage.deflateLevel, Bounds{0, 9});

  auto& filters = job.decompression.filters;
  visit("decompression.decoder", job.decoder, any);
  visit("decompression.with_tracks", job.decompression.withTracks, any);
  visit("decompression.noise_bursts", filters.noiseBursts, any);
  visit("decompression.sectors", filters.sectors, Bounds{0, kSectors - 1});
  visit("decompression.time_from", filters.timeFrom, timeBin);
  visit("decompression.time_cut", filters.timeCut, timeBin);
  visit("decompression.qtot_cut", filters.qTotCut, charge);
  visit("decompression.qmax_cut", filters.qMaxCut, charge);
  visit("decompression.single_pad_qmax_cut", filters.singlePadQMaxCut, charge);
  visit("decompression.single_time_qmax_cut", filters.singleTimeQMaxCut, charge);

  visit("expect.solenoid_bz", job.expect.solenoidBz, field);
  visit("expect.max_time_bin", job.expect.maxTimeBin, timeBin);

  forEachKeyForO2(job, visit);

  visit("execution.threads", job.execution.threads, Bounds{1, 4096});
  visit("execution.kernels", job.execution.kernels, any);
  visit("execution.memory_limit_gib", job.execution.memoryLimitGib, Bounds{1e-6, 1e6});
  visit("execution.overlap", job.execution.overlap, any);
  visit("execution.part_clusters", job.execution.partClusters, Bounds{.least = 1});

  // More clusters than a frame may hold is a limit, not a wrong call, so it is refused later.
  visit("simulation.clusters", job.simulation.clusters, Bounds{.least = 0});
  visit("simulation.frames", job.simulatedFrames, Bounds{0, 1e6});
  visit("simulation.seed", job.simulation.seed, Bounds{.least = 0});
  visit("simulation.solenoid_bz", job.simulation.solenoidBz, field);
  visit("simulation.triggered", job.simulation.triggered, any);
  visit("simulation.gain", job.simulation.gain, Bounds{0.01, 100});
  visit("simulation.noise_share", job.simulation.noiseShare, Bounds{0, 1});
  visit("simulation.occupancy", job.simulation.occupancy, Bounds{0.001, 1000});

  visit("tune.sort_order", job.tune.sortOrder, any);
  visit("tune.rejection", job.tune.rejection, any);
  visit("tune.reject_qpt_b5", job.tune.rejectQPtB5, qPt);
  visit("tune.charge_bits", job.tune.chargeBits, bits);
  visit("tune.width_bits", job.tune.widthBits, bits);
  visit("tune.find_tracks", job.tune.findTracks, any);

  visit("estimate.sample", job.sample, Bounds{0, 1});
}

}  // namespace tpczip::config
