#pragma once

#include <array>

#include "tpczip/frame_sink.hpp"

// A file format has a source, a sink and a check in this folder, and formats.cpp chooses among them.
namespace tpczip::detail {

class Hdf5Source;
namespace ctf {
class CtfFile;
}

inline constexpr const char* kNotFromCtfFile =
    "is not from a CTF file, as a skim needs; `tpczip export --format ctf` makes such a file";

/// What a frame has of that which a CTF file's entry says beside the columns.
struct KnownLabels : GivenLabels {
  std::optional<std::uint32_t> tfCounter{};
  std::uint32_t detectors = 0;
  std::uint32_t firstOrbitTrig = 0;
  std::array<std::vector<std::uint32_t>, 3> triggers{};  ///< As O2 stores them.
};

/// What the sources of all formats share.
class Source : public FrameSource {
 public:
  Source(const std::filesystem::path& path, SourceOptions options);

  [[nodiscard]] const SourceInfo& info() const final { return info_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// An HDF5 output that takes along what this file has beside its frames.
  virtual std::unique_ptr<FrameSink> createHdf5Sink(const std::filesystem::path& output, FileKind kind,
                                                    const SinkOptions& options);
  /// Compares a copy with this file.
  virtual std::unique_ptr<FrameCheck> createCheck(Hdf5Source& copy, const CheckOptions& options) = 0;

  /// The CTF file that this is or holds, or null. In an archive, the TPC's columns cannot be read from it.
  virtual ctf::CtfFile* ctfFile() { return nullptr; }
  virtual KnownLabels knownLabelsOf(const std::string& /*frame*/) { return {}; }
  std::set<std::string> otherDetectors() final;
  std::optional<std::vector<Window>> windowsOfSkim() final;

 protected:
  /// `format` ends the sentence.
  void warnOfIdleDictionary(const std::string& format) const;

  std::string path_;
  SourceOptions options_;
  SourceInfo info_;
};

/// O2's decoder takes the modes from its own settings, not from the header, and garbles a frame that has others.
/// Only those in `decisive` count.
void checkModesOfO2(const FrameHeader& header, std::uint32_t modesOfO2, std::uint32_t decisive = ~0U);

/// Throws "COPY: frame NAME: against ORIGINAL: CAUSE". Without a frame it leaves that part out.
[[noreturn]] void failAgainst(const Source& copy, const std::string& frame, const Source& original,
                              const std::string& cause);

inline void warnThrough(const IoOptions& io, const std::string& text) {
  if (io.warn) io.warn(text);
}

inline IfExists ifExistsFor(const SinkOptions& options) {
  return options.replace == Replace::never ? IfExists::keep : IfExists::replace;
}

/// Throws for an output whose name holds something else, which the options do not let it replace.
[[noreturn]] void failOtherContents(const std::filesystem::path& output);

/// Unknown unless the file is one of O2's buffers, or a dump.
FileFormat formatOfO2File(const std::filesystem::path& path);

std::unique_ptr<FrameSink> createCtfSink(const std::filesystem::path& path, const SinkOptions& options,
                                         Hdf5Source& archive);
std::unique_ptr<FrameSink> createNewCtfSink(const std::filesystem::path& path, const SinkOptions& options,
                                            Source& origin);
std::unique_ptr<FrameSink> createBufferSink(const std::filesystem::path& path, const SinkOptions& options,
                                            Source& origin);
/// All that `createCtfSink` would check of an archive. Null if the file has nothing of a CTF file.
std::unique_ptr<FrameCheck> createCheckOfRestoration(Hdf5Source& archive, const CheckOptions& options);

}  // namespace tpczip::detail
