#pragma once

#include "coders/ans/attached_stream.hpp"
#include "coders/ans/count_streams.hpp"
#include "coders/ans/unattached_stream.hpp"

namespace tpczip::detail::ans {

/// A frame's four streams. Their blocks are stored in this order.
struct Streams {
  RowStream rows;
  TrackStream tracks;
  AttachedStream attached;
  UnattachedStream unattached;

  template <class Visit>
  void forEach(const Visit& visit) const {
    visit(rows);
    visit(tracks);
    visit(attached);
    visit(unattached);
  }
};

}  // namespace tpczip::detail::ans
