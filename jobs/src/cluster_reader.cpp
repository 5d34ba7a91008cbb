#include "tpczip/cluster_reader.hpp"

#include "report/frame_description.hpp"
#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"
#include "tasks/variant_choice.hpp"
#include "tpczip/internal/filters.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip {
namespace {

/// Puts the caller's frame into the slot while it lives, so that the values are decoded straight into its memory.
template <class Data>
class Loan {
 public:
  Loan(Data& callers, Data& slots) : callers_(callers), slots_(slots) { std::swap(callers_, slots_); }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { std::swap(callers_, slots_); }

 private:
  Data& callers_;
  Data& slots_;
};

}  // namespace

SourceOptions sourceOptionsOf(const config::Job& job, const IoOptions& io) {
  SourceOptions options{io, {job.expect.solenoidBz, job.expect.maxTimeBin}};
  if (job.dictionaries) options.dictionaries = *job.dictionaries;
  if (!job.runs) return options;
  options.conditionsOfRun = [rows = *job.runs](std::uint64_t run) {
    const config::Expectations values = config::conditionsOfRun(rows, run);
    return Conditions{values.solenoidBz, values.maxTimeBin};
  };
  return options;
}

struct ReaderBuffers::State {
  jobs::Slot slot;
  Workspace workspace;
};

ReaderBuffers::ReaderBuffers() : state_(std::make_shared<State>()) {}

void ReaderBuffers::release() {
  jobs::Slot& slot = state_->slot;
  slot.frame.release();
  slot.columns.release();
  slot.coded.release();
  slot.host.baggage.reset();
  state_->workspace = Workspace();
}

struct ClusterReader::State {
  explicit State(ReaderBuffers shared) : buffers(std::move(shared)) {}

  /// The slot's frame and columns must be its own: the trial writes to them.
  void chooseVariant() {
    if (variant) return;
    variant = jobs::chooseO2Variant(job, *source, memory.bytes,
                                    [this](const jobs::MemoryNeed& /*need*/, const auto& read, const auto& code) {
                                      read(slot);
                                      slot.waitForCopies();
                                      code(slot, workspace);
                                      slot.columns.release();
                                    });
  }

  /// Reads a frame into the slot, and has `decode` work on it if it is compressed.
  template <class Decode>
  void read(const std::string& name, const Decode& decode) {
    const std::string place = jobs::placeOf(path, name);
    const bool isCompressed = source->info().kind == FileKind::compressed;
    checkFits(isCompressed ? jobs::needToDecompress(job, source->compressedInfo(name), job.decompression.withTracks)
                           : jobs::needToHold(source->clusterInfo(name)),
              memory, place);
    slot.result = {};
    slot.result.name = name;
    jobs::readFrame(*source, slot);
    slot.waitForCopies();
    if (!isCompressed) return;
    if (slot.host.info.lacksDigest)
      jobs::setO2Variant(variant.value_or(O2Variant::standard), isVariantNamed, *source, slot);
    detail::within(place, decode);
    slot.host.info.witnesses = slot.result.witnesses;
    for (const std::string& warning : jobs::warningsAbout(slot.result)) {
      if (warn) warn(detail::printable(place).append(": ").append(warning));
    }
  }

  std::string path;
  std::function<void(const std::string&)> warn;
  std::optional<O2Variant> variant;
  bool isVariantNamed = false;
  jobs::MemoryLimit memory;
  std::unique_ptr<FrameSource> source;
  config::Job job;
  ReaderBuffers buffers;
  jobs::Slot& slot = buffers.state_->slot;
  Workspace& workspace = buffers.state_->workspace;
  std::vector<std::uint32_t> selectedTracks;
};

ClusterReader::ClusterReader(const std::filesystem::path& path, const ClusterReaderOptions& options)
    : state_(std::make_unique<State>(options.buffers ? *options.buffers : ReaderBuffers())) {
  state_->path = path.string();
  state_->warn = options.source.io.warn;
  state_->variant = options.o2Variant;
  state_->isVariantNamed = options.o2Variant.has_value();
  state_->memory = options.memory;
  state_->source = openSource(path, options.source);
  state_->source->expect(frames());
  state_->job.acceptInexact = options.acceptInexact;
}

ClusterReader::ClusterReader(ClusterReader&&) noexcept = default;
ClusterReader& ClusterReader::operator=(ClusterReader&&) noexcept = default;
ClusterReader::~ClusterReader() = default;

const std::vector<std::string>& ClusterReader::frames() const { return source().info().frames; }
FrameSource& ClusterReader::source() const { return *state_->source; }

std::optional<CompressedFrameInfo> ClusterReader::read(const std::string& name, DeviceFrame& frame,
                                                       const DecompressionSettings& settings) {
  State& state = *state_;
  const bool isCompressed = source().info().kind == FileKind::compressed;
  detail::checkSettings(settings);
  if (!isCompressed && settings.filters.any())
    throw Error(ErrorKind::badArgument, "filters are for compressed frames; see keepClusters").within(state.path);
  state.job.decompression = settings;
  state.chooseVariant();
  state.slot.host.wanted = settings.filters;
  state.slot.keptTracks.clear();
  const Loan loan(frame, state.slot.frame.device());
  state.read(name, [&] { jobs::decodeForUser(state.job, source(), state.slot, state.workspace); });
  state.selectedTracks = state.slot.keptTracks;
  return isCompressed ? std::optional(state.slot.host.info) : std::nullopt;
}

const std::vector<std::uint32_t>& ClusterReader::selectedTracks() const { return state_->selectedTracks; }

CompressedFrameInfo ClusterReader::read(const std::string& name, DeviceCompressedFrame& columns) {
  State& state = *state_;
  if (source().info().kind == FileKind::clusters)
    throw Error(ErrorKind::badArgument, "its frames are not compressed").within(state.path);
  state.chooseVariant();
  state.slot.host.wanted = {};
  const Loan loan(columns, state.slot.columns.device());
  state.read(name, [&] {
    jobs::unpackColumns(state.slot, state.workspace);
    jobs::decodeColumns(state.job, false, state.slot, state.workspace);
  });
  return state.slot.host.info;
}

void ClusterReader::releaseMemory() {
  state_->buffers.release();
  source().expect({});  // It drops what it has read ahead.
  source().expect(frames());
}

}  // namespace tpczip
