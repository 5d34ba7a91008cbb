// The input is one stored chunk, after four bytes that choose the dataset's type, filters and length.
// It reaches what tpczip itself parses of an HDF5 file: the filters, and the conversion of numbers.

#include <array>

#include "accepts.hpp"
#include "chunks/column_reader.hpp"
#include "hdf5/lzf_filter.hpp"

namespace {

using tpczip::detail::checked;
using tpczip::detail::Handle;

void setFilters(hid_t properties, std::uint8_t choice, unsigned chunkBytes) {
  if ((choice & 8) != 0) {
    const std::array<unsigned, 3> parameters = {4, 0x105, chunkBytes};
    checked(H5Pset_filter(properties, 32000, H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data()));
    return;
  }
  checked(H5Pset_shuffle(properties));
  if ((choice & 1) != 0) checked(H5Pset_deflate(properties, 1));
  if ((choice & 2) != 0) checked(H5Pset_fletcher32(properties));
}

Handle datasetWithChunk(hid_t file, const std::uint8_t* choices, const std::uint8_t* chunk, std::size_t size) {
  const std::array<hid_t, 8> types = {H5T_STD_U8LE,  H5T_STD_I8LE,  H5T_STD_U16BE,  H5T_STD_U32LE,
                                      H5T_STD_I64BE, H5T_STD_U64LE, H5T_IEEE_F32LE, H5T_IEEE_F64BE};
  const hid_t type = types[choices[0] % types.size()];
  const hsize_t length = choices[2] + 1;
  const hsize_t chunkLength = length + choices[3] % 4;
  const hsize_t unlimited = H5S_UNLIMITED;
  const hsize_t offset = 0;
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_chunk(properties, 1, &chunkLength));
  setFilters(properties, choices[1], chunkLength * H5Tget_size(type));
  const Handle space(H5Screate_simple(1, &length, &unlimited));
  Handle dataset(H5Dcreate2(file, "column", type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
  checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &offset, size, chunk));
  return dataset;
}

template <class T>
void readAs(const tpczip::detail::StoredColumn& column) {
  std::vector<T> values(column.entries);
  tpczip::detail::IoContext context("memory", {});
  tpczip::test::accepts([&] { tpczip::detail::readColumns({{column, values.data()}}, context); });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t kChoices = 4;
  if (size <= kChoices) return 0;
  const tpczip::detail::QuietHdf5 quiet;
  tpczip::detail::registerLzfFilter();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, 1 << 14, false));
  const Handle file(H5Fcreate("chunk_fuzzer.memory", H5F_ACC_TRUNC, H5P_DEFAULT, access));
  const tpczip::detail::StoredColumn column(datasetWithChunk(file, data, data + kChoices, size - kChoices), "column");
  readAs<std::uint8_t>(column);
  readAs<std::uint16_t>(column);
  readAs<std::uint32_t>(column);
  readAs<float>(column);
  return 0;
}
