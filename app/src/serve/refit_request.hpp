#pragma once

#include "serve/parcel.hpp"

namespace tpczip::app {

/// Fits the tracks whose columns the request brings. It needs no file, since the package's tables outlive theirs.
void refitRequestedTracks(Parcel& request, Parcel& reply);

}  // namespace tpczip::app
