#include "ctf/frames_in_rest.hpp"

#include <algorithm>
#include <exception>
#include <span>
#include <string_view>
#include <utility>

#include "hdf5/objects.hpp"
#include "layout/frame_header.hpp"
#include "layout/reader_state.hpp"

namespace tpczip::detail::ctf {
namespace {

/// An Archive's errors name the file, and so will our caller.
template <class Work>
decltype(auto) withoutFileName(const IoContext& context, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    const std::string name = printable(context.path()) + ": ";
    if (!std::string_view(error.what()).starts_with(name)) throw;
    throw Error(error.kind(), error.what() + name.size());
  }
}

}  // namespace

RootFile rootFileInRest(ReaderState& input) {
  const IoContext& context = input.context;
  const std::optional<Original> original = withoutFileName(context, [&] { return Archive(input).original(); });
  if (!original) failFile("ctf/index: the dataset is missing");
  const ReadBytes read = withoutFileName(context, [&] { return Archive(input).readerOfRest(); });
  return within("ctf/rest", [&] {
    return RootFile(original->bytes, [&context, read](std::uint64_t offset, void* bytes, std::uint64_t count) {
      withoutFileName(context, [&] { read(offset, bytes, count); });
    });
  });
}

FramesInRest::FramesInRest(ReaderState& input)
    : context_(input.context),
      notes_(withoutFileName(context_, [&] { return Archive(input).notes(); })),
      dictionary_(withoutFileName(context_, [&] { return Archive(input).dictionary(); })),
      file_("ctf/rest", rootFileInRest(input)) {}

const FramesInRest::Frame& FramesInRest::open(const std::string& name) {
  // A task opens a frame several times while it reads it, and again when it writes it, some frames later.
  constexpr std::size_t kRecentFrames = 16;
  const std::uint64_t index = entryOfFrame(name);
  const auto known = std::ranges::find(recent_, index, [](const Frame& frame) { return frame.entry.index; });
  if (known != recent_.end()) return *known;
  const FrameNote* const note = notes_.find(index);
  if (note == nullptr || index >= file_.entries()) failFile("the group is missing");
  CtfFrame stored{file_.describe(index), {}, {}};
  stored.payloads = file_.payloads(stored.entry, kColumnBlocks);
  stored.triggers = triggersOf(stored, dictionary_);
  Frame frame{stored.entry, note->infoOf(stored.entry), createGroupInMemory()};
  frame.info.scratchBytes = 2 * stored.entry.payloadBytes() + kRestMemoryBytes;
  writeHeader(frame.group, frame.info.header, Encoding::columns, frame.info.verified, frame.info.witnesses);
  putLabels(frame.group, FileKind::compressed, stored, context_);
  if (recent_.size() == kRecentFrames) recent_.pop_front();
  return recent_.emplace_back(std::move(frame));
}

void FramesInRest::read(const ExecSpace& exec, const std::string& name, HostCompressedFrame& columns) {
  const Frame& frame = open(name);
  FrameDecoding job{{frame.entry, file_.payloads(frame.entry), {}}, std::exchange(columns, {}), {}};
  job.frame.entry.header = frame.info.header;
  context_.timeAsCoding([&] { decodeFrames(exec, std::span(&job, 1), dictionary_, context_.threads()); });
  if (job.error) std::rethrow_exception(job.error);
  columns = std::move(job.columns);
}

}  // namespace tpczip::detail::ctf
