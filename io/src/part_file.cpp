#include "part_file.hpp"

#include "tpczip/internal/hash.hpp"
#include "writer_state.hpp"

namespace tpczip::detail {

void commitPart(FileWriter& part, const std::string& note) {
  WriterState& state = part.state();
  state.finishRoot(std::nullopt);
  within(state.context.path(), [&] {
    const Descriptor& file = state.pending.descriptor();
    const auto append = [&](std::uint64_t word) { state.pending.write(file.size(), &word, sizeof word); };
    state.pending.write(file.size(), note.data(), note.size());
    append(note.size());
    append(hashContents(file, state.context));
    state.pending.commit(IfExists::replace, PendingFile::Sync::no);
  });
}

std::optional<std::string> noteOfPart(const std::filesystem::path& path) {
  try {
    const Descriptor file = Descriptor::openToRead(path);
    std::array<std::uint64_t, 2> end = {};
    if (file.size() < sizeof end) return std::nullopt;
    const std::uint64_t noteEnd = file.size() - sizeof end;
    file.read(noteEnd, end.data(), sizeof end);
    const auto [length, hash] = end;
    if (length > noteEnd || hash != hashContents(file, IoContext(path, {}), noteEnd + sizeof length))
      return std::nullopt;
    std::string note(length, '\0');
    file.read(noteEnd - length, note.data(), length);
    return note;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tpczip::detail
