// Cluster files as people write them: each form gives the same frame as the clean file.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "plain_hdf5.hpp"
#include "samples.hpp"

namespace tpczip::test {
namespace {

using detail::Handle;

class ClusterForms : public IoTest {
 protected:
  ClusterForms() { store(clean); }

  void expectClean(const std::string& form = "") {
    EXPECT_TRUE(valuesOf(loadClusters()) == expected) << form;
    EXPECT_THAT(warnings, testing::IsEmpty()) << form;
  }

  /// Stores anew each column of integers that `form.type` can hold.
  void reformAll(const std::function<DatasetForm(hsize_t)>& formFor) {
    const PlainHdf5 file(path);
    for (const auto& [name, values] : expected) {
      if (name.find('/') == std::string::npos || name == "tracks/qPt") continue;
      const DatasetForm form = formFor(values.size());
      const std::size_t bits = H5Tget_class(form.type) == H5T_FLOAT ? 25 : H5Tget_precision(form.type);
      if (std::ranges::max(values) < std::ldexp(1, static_cast<int>(bits) - 1)) file.put(frame + name, values, form);
    }
  }

  const std::string frame = "frames/tf0/";
  const HostFrame clean = sampleClusters();
  FrameValues expected = valuesOf(clean);
};

void shuffleAndDeflate(hid_t properties) {
  H5Pset_shuffle(properties);
  H5Pset_deflate(properties, 4);
}

TEST_F(ClusterForms, AnyIntegerOrFloatTypeInEitherByteOrder) {
  for (const hid_t type :
       {H5T_STD_I8LE, H5T_STD_U8BE, H5T_STD_I16LE, H5T_STD_I16BE, H5T_STD_U16LE, H5T_STD_U16BE, H5T_STD_I32LE,
        H5T_STD_I32BE, H5T_STD_U32LE, H5T_STD_U32BE, H5T_STD_I64LE, H5T_STD_I64BE, H5T_STD_U64LE, H5T_STD_U64BE,
        H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_NATIVE_LDOUBLE}) {
    reformAll([&](hsize_t) { return DatasetForm{type}; });
    expectClean("contiguous");
    reformAll([&](hsize_t) { return DatasetForm{type, {}, {128}, shuffleAndDeflate}; });
    expectClean("deflated");
  }
}

TEST_F(ClusterForms, HalfFloatsAndIntegersOfOddWidth) {
  const Handle half(H5Tcopy(H5T_IEEE_F32LE));
  H5Tset_fields(half, 15, 10, 5, 0, 10);
  H5Tset_size(half, 2);
  H5Tset_ebias(half, 15);
  const Handle threeBytes(H5Tcopy(H5T_STD_U32BE));
  H5Tset_size(threeBytes, 3);
  const Handle sevenBits(H5Tcopy(H5T_STD_U16LE));
  H5Tset_precision(sevenBits, 7);
  H5Tset_offset(sevenBits, 2);
  PlainHdf5(path).reform(frame + "clusters/qMax", {half, {}, {64}, shuffleAndDeflate});
  PlainHdf5(path).reform(frame + "clusters/time", {threeBytes});
  PlainHdf5(path).reform(frame + "clusters/qTot", {sevenBits, {}, {64}, H5Pset_nbit});
  expectClean();
}

TEST_F(ClusterForms, BooleansOfH5pyAndOfPyTables) {
  const Handle boolean(H5Tenum_create(H5T_STD_I8LE));
  for (const std::int8_t value : {0, 1}) H5Tenum_insert(boolean, value == 0 ? "FALSE" : "TRUE", &value);
  PlainHdf5(path).reform(frame + "tracks/ok", {boolean});
  PlainHdf5(path).reform(frame + "tracks/looper", {H5T_STD_B8LE, {}, {4}, shuffleAndDeflate});
  expectClean();
}

TEST_F(ClusterForms, DoublesForTheMomentumAndTheField) {
  PlainHdf5(path).reform(frame + "tracks/qPt", {H5T_IEEE_F64BE});
  PlainHdf5(path).setNumber(frame, "solenoidBz", -5.00668, H5T_IEEE_F64LE);
  PlainHdf5(path).setNumber(frame, "maxTimeBin", 2047, H5T_IEEE_F64LE);
  expectClean();
}

TEST_F(ClusterForms, AttributesAsArraysOfOneAndAsEitherKindOfString) {
  PlainHdf5(path).setNumber(frame, "solenoidBz", -5.00668, H5T_IEEE_F32BE, {1});
  PlainHdf5(path).setNumber(frame, "maxTimeBin", 2047, H5T_STD_U16BE, {1, 1});
  PlainHdf5(path).setNumber("/", "version", 1, H5T_STD_I64LE, {1});
  PlainHdf5(path).setTexts("/", "format", {"tpczip.clusters"}, {1});
  expectClean();
  const Handle padded(H5Tcopy(H5T_FORTRAN_S1));
  H5Tset_size(padded, 18);
  PlainHdf5(path).setRaw("/", "format", padded, "tpczip.clusters   ");
  PlainHdf5(path).setText("/", "version", "1");
  PlainHdf5(path).setText(frame, "solenoidBz", " -5.00668 ");
  expectClean();
}

TEST_F(ClusterForms, RowCountsFlatOrAsATableInAnyChunks) {
  for (const DatasetForm& form : std::vector<DatasetForm>{{H5T_STD_I64LE, {5472}},
                                                          {H5T_STD_I64LE, {1, 36, 152}},
                                                          {H5T_STD_I64LE, {36, 152}, {18, 76}, shuffleAndDeflate},
                                                          {H5T_STD_U32LE, {36, 152}, {5, 152}, shuffleAndDeflate}}) {
    PlainHdf5(path).reform(frame + "clusters/nClusters", form);
    expectClean(testing::PrintToString(form.shape));
  }
}

TEST_F(ClusterForms, ColumnsOfShapeNBy1Or1ByN) {
  for (const std::vector<hsize_t>& chunk : std::vector<std::vector<hsize_t>>{{}, {64, 1}, {1, 640}, {64, 64}}) {
    const auto configure = chunk.empty() ? nullptr : shuffleAndDeflate;
    reformAll([&](hsize_t length) { return DatasetForm{H5T_STD_U32LE, {length, 1}, chunk, configure}; });
    expectClean("N x 1");
    reformAll([&](hsize_t length) { return DatasetForm{H5T_STD_U32LE, {1, length}, chunk, configure}; });
    expectClean("1 x N");
  }
}

TEST_F(ClusterForms, AnyChunkingAndAnyBuiltInFilter) {
  const std::map<std::string, std::function<void(hid_t)>> pipelines = {
      {"none", nullptr},
      {"shuffle", H5Pset_shuffle},
      {"deflate", [](hid_t list) { H5Pset_deflate(list, 9); }},
      {"checksum", H5Pset_fletcher32},
      {"checksum last", [](hid_t list) { shuffleAndDeflate(list), H5Pset_fletcher32(list); }},
      {"checksum first", [](hid_t list) { H5Pset_fletcher32(list), shuffleAndDeflate(list); }},
      {"scale and offset", [](hid_t list) { H5Pset_scaleoffset(list, H5Z_SO_INT, 0); }},
      {"plain edges",
       [](hid_t list) { shuffleAndDeflate(list), H5Pset_chunk_opts(list, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS); }}};
  options.threads = 3;
  for (const auto& pipeline : pipelines) {
    for (const hsize_t chunk : {1, 7, 300, 10000}) {
      for (const char* name : {"clusters/time", "clusters/pad"}) {
        PlainHdf5(path).reform(frame + name, {H5T_STD_U32LE, {}, {chunk}, pipeline.second});
      }
      expectClean(pipeline.first);
    }
  }
  PlainHdf5(path).reform(frame + "clusters/pad",
                         {H5T_STD_U16LE, {}, {}, [](hid_t list) { H5Pset_layout(list, H5D_COMPACT); }});
  if (H5Zfilter_avail(H5Z_FILTER_SZIP) > 0) {
    PlainHdf5(path).reform(frame + "clusters/qMax", {H5T_STD_U16LE, {}, {100}, [](hid_t list) {
                                                       H5Pset_szip(list, H5_SZIP_NN_OPTION_MASK, 8);
                                                     }});
  }
  expectClean("compact, szip");
}

TEST_F(ClusterForms, TheLzfFilterOfH5py) {
  {
    const PlainHdf5 file(path);
    file.put(frame + "clusters/flags", {}, {H5T_STD_U8LE, {300}, {300}, [](hid_t list) {
                                              const std::array<unsigned, 3> parameters = {4, 0x105, 300};
                                              H5Pset_filter(list, 32000, H5Z_FLAG_OPTIONAL, 3, parameters.data());
                                            }});
    // Two literals; matches of 4, 264 and 30 bytes at the distance 2.
    const std::array<std::uint8_t, 11> stream = {1, 5, 8, 2 << 5, 1, 7 << 5, 255, 1, 7 << 5, 21, 1};
    const hsize_t offset = 0;
    H5Dwrite_chunk(Handle(H5Dopen2(file.id(), "frames/tf0/clusters/flags", H5P_DEFAULT)), H5P_DEFAULT, 0, &offset,
                   stream.size(), stream.data());
  }
  for (std::size_t index = 0; index < 300; ++index) expected["clusters/flags"][index] = index % 2 == 0 ? 5 : 8;
  expectClean();
}

TEST_F(ClusterForms, UnwrittenChunksHoldTheFillValueOnlyIfAskedAndSkippedFiltersAreSkipped) {
  {
    const PlainHdf5 file(path);
    file.put(frame + "clusters/qMax", {}, {H5T_STD_U16LE, {300}, {100}, [](hid_t list) {
                                             const int fill = 9;
                                             H5Pset_fill_value(list, H5T_NATIVE_INT, &fill);
                                             shuffleAndDeflate(list);
                                           }});
    const hsize_t offset = 100;
    H5Dwrite_chunk(Handle(H5Dopen2(file.id(), "frames/tf0/clusters/qMax", H5P_DEFAULT)), H5P_DEFAULT, 0b11, &offset,
                   200, &clean.qMax(100));
    file.put(frame + "clusters/flags", {},
             {H5T_STD_U8LE, {300}, {}, [](hid_t list) { H5Pset_fill_time(list, H5D_FILL_TIME_NEVER); }});
  }
  std::fill_n(expected["clusters/qMax"].begin(), 100, 9);
  std::fill_n(expected["clusters/qMax"].begin() + 200, 100, 9);
  std::ranges::fill(expected["clusters/flags"], 0);
  expectIoError([&] { return loadClusters(); }, ErrorKind::badData,
                {"clusters/qMax: has entries that were never written"});
  options.fillUnwritten = true;
  expectClean();
}

TEST_F(ClusterForms, HardSoftAndExternalLinksAndVirtualDatasets) {
  PlainHdf5(folder / "other.h5").put("pads", expected["clusters/pad"]);
  PlainHdf5(folder / "source.h5").put("charges", expected["clusters/qTot"]);
  {
    const PlainHdf5 file(path);
    file.move(frame + "tracks", "extra/tracks");
    file.move(frame + "clusters/time", "extra/time");
    file.remove(frame + "clusters/pad");
    H5Lcreate_soft("/extra/tracks", file.id(), "frames/tf0/tracks", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_hard(file.id(), "extra/time", file.id(), "frames/tf0/clusters/time", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("other.h5", "pads", file.id(), "frames/tf0/clusters/pad", H5P_DEFAULT, H5P_DEFAULT);
    file.put(frame + "clusters/qTot", {}, {H5T_STD_I64LE, {300}, {}, [](hid_t list) {
                                             const hsize_t length = 300;
                                             const Handle space(H5Screate_simple(1, &length, nullptr));
                                             H5Pset_virtual(list, space, "source.h5", "charges", space);
                                           }});
  }
  expectClean();
  std::filesystem::remove(folder / "source.h5");
  expectIoError([&] { (void)loadClusters(); }, ErrorKind::badData, {"clusters/qTot", "charges in source.h5"});
  std::filesystem::remove(folder / "other.h5");
  expectIoError([&] { (void)loadClusters(); }, ErrorKind::badData, {"clusters/pad", "link to pads in other.h5"});
}

TEST_F(ClusterForms, MissingRootAttributes) {
  for (const char* name : {"format", "version", "writerVersion"}) PlainHdf5(path).removeAttribute("/", name);
  expectClean();
  store(sampleColumns());
  PlainHdf5(path).removeAttribute("/", "format");
  EXPECT_EQ(FileReader(path).kind(), FileKind::compressed);
}

TEST_F(ClusterForms, NamesInAnotherLetterCase) {
  {
    const PlainHdf5 file(path);
    file.removeAttribute(frame, "maxTimeBin");
    file.setNumber(frame, "MAXTIMEBIN", 2047);
    file.removeAttribute("/", "format");
    file.setText("/", "Format", "TPCzip.Clusters");
    file.move(frame + "clusters/qMax", frame + "clusters/qmax");
    file.move(frame + "clusters/attachment", frame + "clusters/Attachment");
    file.move(frame + "hits", frame + "HITS");
    file.move("frames", "Frames");
  }
  expectClean();
}

TEST_F(ClusterForms, OptionalColumnsGetTheirDefaults) {
  for (const char* name : {"tracks/ok", "tracks/looper", "hits/state", "clusters/attachment"})
    PlainHdf5(path).remove(frame + name);
  std::ranges::fill(expected["tracks/ok"], 1);
  std::ranges::fill(expected["tracks/looper"], 0);
  std::ranges::fill(expected["hits/state"], 0);
  expected["clusters/attachment"].clear();
  expectClean();
}

TEST_F(ClusterForms, SectorAndRowColumnsInAnyOrder) {
  std::vector<int> sectorRows;
  for (std::uint32_t index = 0; index < kSectorRows; ++index)
    sectorRows.insert(sectorRows.end(), clean.nClusters(index), index);
  // The rows are mixed, but each keeps its own order.
  std::vector<int> mixed = sectorRows;
  std::ranges::shuffle(mixed, std::mt19937(4));
  std::vector<double> placeInFile(mixed.size());
  std::iota(placeInFile.begin(), placeInFile.end(), 0);
  std::ranges::stable_sort(placeInFile, {}, [&](double place) { return mixed[place]; });

  FrameValues columns = expected;
  for (std::size_t index = 0; index < mixed.size(); ++index) {
    for (const auto& [name, values] : expected) {
      if (values.size() == mixed.size()) columns[name][placeInFile[index]] = values[index];
    }
    const std::uint32_t sector = mixed[index] / kRows;
    columns["clusters/sector"].push_back(sector);
    columns["clusters/row"].push_back(mixed[index] % kRows);
  }
  for (double& cluster : columns["hits/cluster"]) cluster = placeInFile[cluster];
  for (const auto& [name, values] : columns) {
    if (name.starts_with("clusters/") || name.starts_with("hits/")) PlainHdf5(path).put(frame + name, values);
  }
  expectClean("beside nClusters");
  PlainHdf5(path).remove(frame + "clusters/nClusters");
  expectClean();
  PlainHdf5(path).setEntry(frame + "hits/cluster", 3, 300);
  EXPECT_EQ(loadClusters().hitCluster(3), 300) << "an index out of range is kept for compress to refuse";
}

}  // namespace
}  // namespace tpczip::test
