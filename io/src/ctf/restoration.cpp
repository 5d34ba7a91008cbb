#include "ctf/restoration.hpp"

#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {

Restoration::Restoration(const std::filesystem::path& path, const Original& original, const IoOptions& options)
    : context_(path, options),
      original_(original),
      file_(within(context_.path(), [&] { return PendingFile(path, context_.readers()); })) {}

void Restoration::write(std::vector<Payload> payloads) {
  for (auto& [words, offset] : payloads) {
    if (!offset) continue;
    swapBytes(words);
    within(context_.path(), [&, &words = words, &offset = offset] {
      file_.write(*offset, words.data(), words.size() * sizeof(std::uint32_t));
    });
  }
}

// Zeros are left as holes, which take no room on most file systems.
void Restoration::writeSparsely(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kBlock = std::size_t{1} << 20;
  for (std::size_t done = 0; done < bytes.size(); done += kBlock) {
    const auto block = bytes.subspan(done, std::min(kBlock, bytes.size() - done));
    const bool isZero = block.front() == 0 && std::equal(block.begin() + 1, block.end(), block.begin());
    if (!isZero) file_.write(offset + done, block.data(), block.size());
  }
}

std::optional<std::uint64_t> Restoration::finish(const Archive& archive, IfExists ifExists) {
  archive.forEachStretch([&](std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    within(context_.path(), [&] { writeSparsely(offset, bytes); });
  });
  const FileEntry entry = archive.entry();
  return within(context_.path(), [&] {
    file_.resize(original_.bytes);
    if (hashContents(file_.descriptor(), context_) != original_.hash)
      failFile("would not have the original's hash: the archive is damaged, or lacks a frame");
    file_.setModeAndTime(entry.mode, entry.time);
    return file_.commit(ifExists);
  });
}

}  // namespace tpczip::detail::ctf
