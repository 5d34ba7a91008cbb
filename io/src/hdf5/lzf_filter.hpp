#pragma once

namespace tpczip::detail {

/// Lets HDF5 read LZF, the filter that is built into h5py but not into HDF5.
void registerLzfFilter();

}  // namespace tpczip::detail
