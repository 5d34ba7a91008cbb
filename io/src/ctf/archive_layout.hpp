#pragma once

#include "chunks/column_writer.hpp"
#include "ctf/archive.hpp"
#include "ctf/word_list.hpp"
#include "layout/reader_state.hpp"
#include "layout/writer_state.hpp"

namespace tpczip::detail::ctf {

// What the writer and the reader of an archive's group `ctf` share. docs/specs/ctf-format.md has its layout.

inline constexpr std::uint64_t kPieceBytes = std::uint64_t{16} << 20;

inline std::string pieceName(std::uint64_t index) { return "rest/" + std::to_string(index); }

/// In the place of the pieces.
inline constexpr const char* kPlainRest = "ctf/plain";
inline constexpr const char* kFrameNotes = "ctf/notesOfFrames";

inline std::string splicesPath(const std::string& frame) { return "ctf/splices/" + frame; }

/// Which bytes of the original the pieces hold, and the hash of each.
struct RestIndex {
  std::vector<Cut> cuts;
  std::vector<std::uint64_t> pieceHashes;
  std::optional<std::uint64_t> plainBytes{};  ///< Of a plain rest, whose pieces are parts of one dataset.

  [[nodiscard]] std::uint64_t pieceBytes() const {
    constexpr std::uint64_t kMostPlainPieces = 1024;
    return std::max(kPieceBytes, plainBytes.value_or(0) / kMostPlainPieces + 1);
  }
};

/// Calls visit(offset, bytes) for the stretches of a file of `size` bytes that lie between the cuts.
template <class Visit>
void betweenCuts(const std::vector<Cut>& cuts, std::uint64_t size, const Visit& visit) {
  std::uint64_t offset = 0;
  for (const Cut& cut : cuts) {
    if (cut.offset < offset || cut.offset > size || cut.bytes > size - cut.offset)
      failFile("is damaged: its cuts do not fit the original");
    visit(offset, cut.offset - offset);
    offset = cut.offset + cut.bytes;
  }
  visit(offset, size - offset);
}

// For use within a step of the writer.

/// Adds the hash of the words behind them.
void writeSealed(WriterState& output, const std::string& path, Words words);
void writePiece(WriterState& output, const RestIndex& index, std::uint64_t piece, std::span<const std::uint8_t> bytes);
void writeRestIndex(WriterState& output, const Original& original, const RestIndex& index);

}  // namespace tpczip::detail::ctf
