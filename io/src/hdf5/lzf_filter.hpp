#pragma once

namespace tpczip::detail {

/// Lets HDF5 read LZF, the filter that is built into h5py but not into HDF5.
void registerLzfFilter();

/// Says whether, in the reads of this thread from now on, a filter before LZF may have made a chunk smaller. Otherwise
/// a short chunk is damage, which HDF5 would not notice.
void allowShortLzfChunks(bool allows);

}  // namespace tpczip::detail
