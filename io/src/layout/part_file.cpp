// A part is an HDF5 file with some frames of an output, followed by a note, the note's length and a hash of all that.

#include "layout/writer_state.hpp"
#include "tpczip/frame_sink.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip {

void detail::WriterState::commitPart(const std::string& note) {
  finishRoot(std::nullopt);
  within(context.path(), [&] {
    const Descriptor& part = pending.descriptor();
    const auto append = [&](std::uint64_t word) { pending.write(part.size(), &word, sizeof word); };
    pending.write(part.size(), note.data(), note.size());
    append(note.size());
    append(hashContents(part, context));
    pending.commit(IfExists::replace, PendingFile::Sync::no);
  });
}

std::optional<std::string> noteOfPart(const std::filesystem::path& path) {
  try {
    const auto file = Descriptor::openToRead(path);
    std::array<std::uint64_t, 2> end = {};
    if (file.size() < sizeof end) return std::nullopt;
    const std::uint64_t noteEnd = file.size() - sizeof end;
    file.read(noteEnd, end.data(), sizeof end);
    const auto [length, hash] = end;
    if (length > noteEnd || hash != hashContents(file, detail::IoContext(path, {}), noteEnd + sizeof length))
      return std::nullopt;
    std::string note(length, '\0');
    file.read(noteEnd - length, note.data(), length);
    return note;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tpczip
