#pragma once

#include <span>
#include <vector>

#include "execution/integers.hpp"
#include "tpczip/header.hpp"

namespace tpczip::detail::recoding {

/// What a recoded frame needs beside its columns to give O2's again. docs/specs/recoding.md defines their bytes.
struct Directions {
  std::vector<U32> order;    ///< For each of O2's tracks, in stored order, its index in O2's columns.
  std::vector<U32> newLegs;  ///< O2's attached clusters that start a leg, by rising index.
  // For each cluster of a found track. found_clusters.hpp has their order and meaning.
  std::vector<U32> chunkSteps;
  std::vector<U32> shifts;
};

/// In whole words of 8 bytes.
std::vector<U8> packDirections(const Directions& directions);

/// Throws unless they suit a frame with O2's `header`.
Directions unpackDirections(std::span<const U8> bytes, const FrameHeader& header, U64 foundClusters);

}  // namespace tpczip::detail::recoding
