#pragma once

#include "serve/parcel.hpp"
#include "tpczip/cluster_reader.hpp"

namespace tpczip::app {

/// Answers the calls that read the root of an open file, or a part of one of its frames.
void readRequestedPart(const nlohmann::json& asked, ClusterReader& reader, Parcel& reply);

/// Writes the arrays of a request as a frame of a cluster file. They have the format's types and are grouped by row.
void writeRequestedFrame(Parcel& request, unsigned threads, Parcel& reply);

}  // namespace tpczip::app
