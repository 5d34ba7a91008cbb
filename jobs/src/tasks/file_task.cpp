#include "tasks/file_task.hpp"

#include <algorithm>

#include "config/choices.hpp"
#include "plan/frame_selection.hpp"
#include "plan/source_settings.hpp"
#include "plan/write_gate.hpp"
#include "report/text.hpp"
#include "tasks/steps.hpp"
#include "tpczip/cluster_reader.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::jobs {
namespace {

bool mayHaveO2Model(FrameSource& input) {
  if (input.info().kind != FileKind::compressed) return false;
  try {
    return input.info().isFromO2 || std::ranges::any_of(input.info().frames, [&](const std::string& frame) {
             return input.compressedInfo(frame).header.hasO2Model();
           });
  } catch (const Error&) {
    return true;  // A damaged frame fails in its own turn.
  }
}

FileKind kindOf(FileFormat output) {
  return output == FileFormat::compressed ? FileKind::compressed : FileKind::clusters;
}

}  // namespace

SourceOptions FileTask::sourceOptions(bool takesDictionaries) const {
  SourceOptions options = sourceOptionsOf(job_, io_);
  if (!takesDictionaries) options.dictionaries.clear();
  if (job_.task == config::Task::importO2 && job_.frames)
    options.nameOfOnlyFrame = job_.frames->size() == 1 ? job_.frames->front() : "";
  return options;
}

void FileTask::openInput(Formats formats, std::optional<FileKind> kind) {
  const bool takesO2Keys = formats != Formats::ofTpczip;
  input_ = openSource(file_.input, sourceOptions(takesO2Keys), formats);
  if (kind && input().info().kind != *kind) {
    const bool wantsClusters = *kind == FileKind::clusters;
    throw Error(ErrorKind::badData,
                file_.name() + ": is a " + (wantsClusters ? "compressed" : "cluster") + " file, but " +
                    config::nameOf(job_.task) + " takes " +
                    (wantsClusters ? "cluster files; see decompress and repack" : "compressed files"));
  }
  const std::optional<O2Variant> named = config::variantNamedBy(job_.o2Variant);
  if (!takesO2Keys || !named) return;
  if (!input().info().isFromO2) expectedVariant_ = named;
  if (!mayHaveO2Model(input()))
    io_.warn(file_.name() + ": o2.variant: has no effect on a file without O2's track model");
}

void FileTask::openOriginal(Formats formats) { original_ = openSource(file_.original, sourceOptions(false), formats); }

void FileTask::willWriteNewCtf(config::Path draft) {
  willWrite(FileFormat::root);
  writesNewCtf_ = true;
  draft_ = std::move(draft);
}

void FileTask::openOutput(Replace replace, std::function<void(const RestSample&)> noteSampleOfRest) {
  if (!outputFormat_) return;
  SinkOptions options{io_, replace, checkMayReplace, file_.step == Step::part, {}, job_.o2Modes};
  options.mayLoseFrames = config::salvages(job_);
  options.noteSampleOfRest = std::move(noteSampleOfRest);
  if (config::streams(job_)) {
    // The process that died may have written a part, and a stream cannot start again.
    if (file_.isSuspect) throw Error(ErrorKind::io, "killed the process that streamed it; it may be damaged");
    options.stream = job_.outputDescriptor;
    return addSink(createSink("standard output", *outputFormat_, options, source()));
  }
  if (writesNewCtf_) options.newCtf = {job_.labels.run, job_.labels.firstOrbit, job_.labels.creationTime};
  if (!draft_.empty()) {
    if (replace != Replace::never) checkMayReplace(file_.output, FileFormat::compressed);
    return addSink(createSink(draft_, *outputFormat_, options, source()));
  }
  if (!file_.outputIsNamed) {
    options.pathOfFrame = [this](const std::string& frame) {
      return pathOfBuffer(file_, frame, input().info().frames.size());
    };
  }
  addSink(createSink(options.isPart ? file_.part.path : file_.output, *outputFormat_, options, source()));
}

bool FileTask::readsSalvage() const {
  return input_ && isSalvaged(input().info().record.value_or(SourceRecord{}).settings);
}

std::vector<std::string> FileTask::frames() {
  std::vector<std::string> names = chooseFrames();
  for (const auto& sink : sinks_) names = sink->accept(std::move(names));
  return names;
}

std::vector<std::string> FileTask::selected(const std::vector<std::string>& all) const {
  if (!job_.frames || all.empty()) return all;
  const FrameSelection selection = selectFrames(all, *job_.frames);
  for (const std::string& choice : selection.unmatched) {
    const std::string message = file_.name() + ": frames: no frame matches \"" + choice + "\"; the file has " +
                                all.front() + (all.size() > 1 ? " to " + all.back() : "");
    if (selection.names.empty()) throw Error(ErrorKind::badData, message);
    io_.warn(message);
  }
  return selection.names;
}

std::vector<Error> FileTask::dropDamageOfRoot() {
  return input_ && outputFormat_ ? input().dropDamageOfRoot(kindOf(*outputFormat_)) : std::vector<Error>();
}

void FileTask::checkCarried(const std::string& frame) {
  // O2's formats take none of it.
  if (input_ && (outputFormat_ == FileFormat::clusters || outputFormat_ == FileFormat::compressed))
    input().checkCarried(frame, kindOf(*outputFormat_));
}

MemoryNeed FileTask::examine(const std::string& name) {
  MemoryNeed need = examineFrame(name);
  for (const auto& sink : sinks_) {
    const SinkMemory more = sink->examine(name);
    need.total += more.total;
    need.slot += more.withFrame;
  }
  return need;
}

void FileTask::begin() {
  for (const auto& sink : sinks_) sink->begin();
}

void FileTask::read(Slot& slot) {
  if (input_) readFrame(input(), slot);
  for (const auto& sink : sinks_) timed(slot.result.seconds.read, [&] { sink->fetch(slot.host); });
}

SinkNeeds FileTask::needsOfSinks() const {
  SinkNeeds all;
  for (const auto& sink : sinks_) {
    const SinkNeeds needs = sink->needs();
    all = {all.columns || needs.columns, all.clusters || needs.clusters, all.provesColumns || needs.provesColumns};
  }
  return all;
}

void FileTask::prepareForSinks(Slot& slot, double& seconds) {
  const SinkNeeds needs = needsOfSinks();
  if (needs.columns) slot.columns.download(slot.exec);
  if (needs.clusters) slot.frame.download(slot.exec);
  slot.waitForCopies();
  for (const auto& sink : sinks_) timed(seconds, [&] { sink->prepare(slot.host); });
}

bool FileTask::isVerified(const Slot& slot) const {
  return outputFormat_ == FileFormat::compressed && slot.host.info.verified;
}

void FileTask::pack(Slot& slot) {
  const bool writesClusters = outputFormat_ == FileFormat::clusters;
  // The packed bytes take the place of what is no longer needed.
  if (slot.savesMemory() && writesClusters) slot.columns.release();
  if (slot.savesMemory() && outputFormat_ == FileFormat::compressed && !writesAns(job_)) slot.frame.release();
  StageSeconds& seconds = slot.result.seconds;
  for (const auto& sink : sinks_)
    timed(writesClusters ? seconds.write : seconds.coding, [&] { sink->pack(slot.host); });
}

void FileTask::write(Slot& slot) {
  StageSeconds& seconds = slot.result.seconds;
  for (const auto& sink : sinks_) {
    timed(seconds.write, [&] { sink->write(slot.host); });
    if (outputFormat_ == FileFormat::compressed) moveToCoding(sink->takeCodingSeconds(), seconds.write, seconds);
  }
  noteVerified(isVerified(slot));
}

void FileTask::copyFromPart(FrameSource& part, const std::string& frame, bool verified) {
  sinks_.front()->copyFromPart(part, frame);
  noteVerified(verified);
}

void FileTask::finishPart(const std::string& note) { sinks_.front()->commit({.noteOfPart = note}); }

void FileTask::finish(const SourceRecord& source, FileResult& result) {
  result.verified = hasVerifiedAll();
  const SinkResult written = sinks_.front()->commit({source, result.missingFrames, {}, windows_});
  result.bytes = written.bytes;
  if (written.keptExisting) result.status = FileStatus::skipped;
}

void FileTask::checkExpected(const std::string& name, float solenoidBz, std::int32_t maxTimeBin) const {
  // A source of O2's has taken the expectations as its conditions.
  if (input().info().isFromO2) return;
  detail::within(placeOf(file_.name(), name), [&] { checkExpectations(job_.expect, solenoidBz, maxTimeBin); });
}

CompressedFrameInfo FileTask::examineCompressed(const std::string& name) {
  const CompressedFrameInfo info = input().compressedInfo(name);
  checkExpected(name, info.header.solenoidBz, info.header.maxTimeBin);
  if (expectedVariant_ && info.header.hasO2Model() && info.header.trackModel != trackModelOf(*expectedVariant_)) {
    throw Error(ErrorKind::badData, placeOf(file_.name(), name) + ": is stored with the variant " +
                                        config::nameOf(variantOf(info.header.trackModel)) + ", but o2.variant is " +
                                        config::nameOf(*expectedVariant_) +
                                        "; leave that out, or import the frame again with it");
  }
  return info;
}

ClusterFrameInfo FileTask::examineClusters(const std::string& name) {
  const ClusterFrameInfo info = input().clusterInfo(name);
  checkExpected(name, info.solenoidBz, info.maxTimeBin);
  return info;
}

std::string placeOf(const std::string& file, const std::string& frame) { return file + ": frame " + frame; }

void checkExpectations(const config::Expectations& expect, float solenoidBz, std::int32_t maxTimeBin) {
  if (expect.solenoidBz && *expect.solenoidBz != solenoidBz) {
    throw Error(ErrorKind::badData, "solenoidBz: is " + shortestText(solenoidBz) + ", but expect.solenoid_bz is " +
                                        shortestText(*expect.solenoidBz));
  }
  if (expect.maxTimeBin && *expect.maxTimeBin != maxTimeBin) {
    throw Error(ErrorKind::badData, "maxTimeBin: is " + std::to_string(maxTimeBin) + ", but expect.max_time_bin is " +
                                        std::to_string(*expect.maxTimeBin));
  }
}

}  // namespace tpczip::jobs
