#include "formats/hdf5_sink.hpp"

#include "formats/hdf5_source.hpp"
#include "tpczip/frame_data.hpp"

namespace tpczip::detail {

Hdf5Sink::Hdf5Sink(std::filesystem::path path, FileKind kind, SinkOptions options, const FileReader* origin)
    : path_(std::move(path)), kind_(kind), options_(std::move(options)), origin_(origin) {
  if (options_.replace != Replace::never && !options_.isPart)
    options_.checkMayReplace(path_, kind == FileKind::clusters ? FileFormat::clusters : FileFormat::compressed);
}

FileWriter& Hdf5Sink::writer() {
  if (!writer_) writer_.emplace(path_, kind_, options_.io, origin_).state_->isPart = options_.isPart;
  return *writer_;
}

void Hdf5Sink::write(FrameData& frame) {
  const CompressedFrameInfo& info = frame.info;
  if (kind_ == FileKind::clusters) {
    writer().write(frame.name, frame.clusters, frame.decodedFrom);
  } else if (info.lacksDigest) {
    throw Error(ErrorKind::badArgument, "frame " + frame.name + ": has no digest yet; adoptColumns gives it one");
  } else if (info.encoding == Encoding::ans) {
    writer().write(frame.name, info.header, frame.coded, info.verified, info.witnesses);
  } else {
    writer().write(frame.name, frame.columns, info.verified, info.witnesses);
  }
}

void Hdf5Sink::copyFromPart(FrameSource& part, const std::string& name) {
  file().copyFrame(dynamic_cast<Hdf5Source&>(part).file(), name);
}

SinkResult Hdf5Sink::commit(const SinkEnding& ending) {
  if (options_.isPart) {
    file().commitPart(ending.noteOfPart);
    return {};
  }
  file().missingFrames = ending.missingFrames;
  const std::optional<std::uint64_t> bytes = writer().commit(ending.source, ifExistsFor(options_));
  return {bytes.value_or(0), !bytes};
}

}  // namespace tpczip::detail
