#pragma once

#include <functional>

#include "ctf/archive_plan.hpp"
#include "ctf/frame_notes.hpp"
#include "ctf/recipe.hpp"
#include "hdf5/handle.hpp"
#include "tpczip/frame_source.hpp"

namespace tpczip::detail {
class PackedChunks;
struct ReaderState;
struct WriterState;
}  // namespace tpczip::detail

namespace tpczip::detail::ctf {

/// The file that an archive can be turned back into.
struct Original {
  std::uint64_t bytes = 0;
  std::uint64_t hash = 0;
  std::uint64_t entries = 0;
};

/// What the original's folder said of it. An archive of release 1.x has the time at most.
struct FileEntry {
  std::string name;
  std::optional<std::uint32_t> mode;
  std::optional<std::int64_t> time;  ///< In nanoseconds since 1970.
};

// Writing. A frame's parts follow the frame itself, and the file's follow all frames.

/// As attributes and `extra/triggers`, which other commands carry along as they do a user's.
void writeLabels(WriterState& output, const std::string& frame, const CtfFrame& entry);
/// The same into the group of a frame, in a file of this kind.
void putLabels(hid_t frame, FileKind kind, const CtfFrame& entry, IoContext& context);
/// Deflates ahead of `writeRecipe`, on any thread. Move the same words there: their chunks are known by their address.
void packRecipe(Words& recipe, const IoOptions& options, PackedChunks& packed);
void writeRecipe(WriterState& output, const std::string& frame, Words recipe);
void writeDictionary(WriterState& output, const DictionaryCounts& counts);

/// Deflated noise grows with its length. A plain rest, which needs a plan without cuts, grows by 8 kB at most.
enum class RestForm : std::uint8_t { deflated, plain };

/// All of `file` but the plan's cuts. `notes` has one for each entry, and `hash` is that of the whole file. Gives
/// the bytes that its pieces take.
std::uint64_t writeRest(WriterState& output, const CtfFile& file, std::uint64_t hash, const ArchivePlan& plan,
                        const std::vector<FrameNote>& notes, RestForm form);

struct Stretch {
  std::uint64_t offset;
  std::span<const std::uint8_t> bytes;
};

/// Each call gives the next stretch of the rest, whose bytes last until the call after. Nothing at the end.
using RestReader = std::function<std::optional<Stretch>()>;

/// What a compressed file keeps of the CTF file that it was imported from. Errors name the compressed file.
class Archive {
 public:
  /// `input` must outlive it.
  explicit Archive(ReaderState& input) : input_(&input) {}

  /// Nothing unless it was imported from a CTF file, with all frames.
  [[nodiscard]] std::optional<Original> original() const;
  [[nodiscard]] FileEntry entry() const;
  /// Nothing for a frame that is not from a CTF file.
  [[nodiscard]] std::optional<Words> recipe(const std::string& frame) const;
  /// Empty if the frame has none.
  [[nodiscard]] Words splices(const std::string& frame) const;
  /// Of the frames whose payloads are in the rest.
  [[nodiscard]] FrameNotes notes() const;
  /// Empty if the frames need none.
  [[nodiscard]] DictionaryCounts dictionary() const;

  /// For all of the original that lies between the payloads, in order.
  [[nodiscard]] RestReader restReader() const;
  /// Calls visit(offset, bytes) for the same.
  void forEachStretch(const std::function<void(std::uint64_t, std::span<const std::uint8_t>)>& visit) const;
  /// Reads the original in any order, and throws for bytes that are cut out. It needs an original.
  [[nodiscard]] ReadBytes readerOfRest() const;

  [[nodiscard]] RestorationInfo sizes() const;

  // Both check what they copy.
  void carryFrame(const std::string& frame, WriterState& output) const;
  /// Without `withRest`, the output cannot be restored.
  void carryRoot(WriterState& output, bool withRest) const;

 private:
  ReaderState* input_;
};

/// The most memory that writing or reading the rest takes.
inline constexpr std::uint64_t kRestMemoryBytes = std::uint64_t{48} << 20;

}  // namespace tpczip::detail::ctf
