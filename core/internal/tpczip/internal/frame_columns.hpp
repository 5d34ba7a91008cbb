#pragma once

#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// Calls visit(name, view...) for each of a cluster's seven fields, with that View of every frame given.
template <class Visitor, class... Frames>
void forEachClusterField(const Visitor& visit, Frames&... frames) {
  visit("clusters/time", frames.time...);
  visit("clusters/pad", frames.pad...);
  visit("clusters/sigmaTime", frames.sigmaTime...);
  visit("clusters/sigmaPad", frames.sigmaPad...);
  visit("clusters/qMax", frames.qMax...);
  visit("clusters/qTot", frames.qTot...);
  visit("clusters/flags", frames.flags...);
}

/// Calls visit(name, length, view...) for each View of a frame, with the length that it has in `shape`.
template <class Visitor, class... Frames>
void forEachFrameColumn(const FrameShape& shape, const Visitor& visit, Frames&... frames) {
  visit("clusters/nClusters", std::uint64_t{kSectorRows}, frames.nClusters...);
  forEachClusterField([&](const char* name, auto&... views) { visit(name, shape.clusters, views...); }, frames...);
  visit("clusters/attachment", shape.hasAttachment ? shape.clusters : 0, frames.attachment...);
  visit("tracks/qPt", shape.tracks, frames.qPt...);
  visit("tracks/ok", shape.tracks, frames.ok...);
  visit("tracks/looper", shape.tracks, frames.looper...);
  visit("tracks/nHits", shape.tracks, frames.nHits...);
  visit("hits/cluster", shape.hits, frames.hitCluster...);
  visit("hits/state", shape.hits, frames.hitState...);
}

}  // namespace tpczip::detail
