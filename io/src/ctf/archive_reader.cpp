#include "ctf/archive_layout.hpp"

#include <cstring>
#include <deque>
#include <list>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "chunks/filters.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Calls work(column) for the dataset at `path`, if there is one.
template <class Work>
void withDataset(ReaderState& input, const std::filesystem::path& path, const Work& work) {
  if (input.root.kind != FileKind::compressed) return;
  const QuietHdf5 quiet;
  within(input.context.path(), [&] {
    Handle object = openMember(input.file, ".");
    const bool exists = within(path.string(), [&] {
      return std::ranges::all_of(path, [&](const std::filesystem::path& name) {
        if (checked(H5Lexists(object, name.c_str(), H5P_DEFAULT)) == 0) return false;
        object = openMember(object, name);
        return true;
      });
    });
    if (exists) work(within(path.string(), [&] { return StoredColumn(std::move(object), path.string()); }));
  });
}

template <class T>
std::optional<std::vector<T>> readValues(ReaderState& input, const std::string& path) {
  std::optional<std::vector<T>> values;
  withDataset(input, path, [&](const StoredColumn& column) {
    if (column.entries > column.storedBytes() * kLargestDeflateRatio)
      failFile(printable(path) + ": its entries are missing or damaged");
    readColumns({{column, values.emplace(column.entries).data()}}, input.context, Unwritten::damage);
  });
  return values;
}

[[noreturn]] void failArchive(const ReaderState& input, const std::string& path, const std::string& cause) {
  failFile(printable(input.context.path() + ": " + path) + ": " + cause);
}

std::optional<Words> readSealed(ReaderState& input, const std::string& path) {
  constexpr std::size_t kSealWords = sizeof(std::uint64_t) / sizeof(std::uint32_t);
  std::optional<Words> words = readValues<std::uint32_t>(input, path);
  if (!words) return words;
  const std::size_t count = words->size() - std::min(words->size(), kSealWords);
  Words seal;
  append(seal, hashBytes(words->data(), count * sizeof(std::uint32_t)));
  if (!std::ranges::equal(seal, std::span(*words).subspan(count)))
    failArchive(input, path, "is damaged: its checksum is wrong");
  words->resize(count);
  return words;
}

std::optional<std::pair<Original, RestIndex>> readRestIndex(ReaderState& input) {
  const std::optional<Words> words = readSealed(input, "ctf/index");
  if (!words) {
    if (input.root.ctfEntries) failArchive(input, "ctf/index", "the dataset is missing");
    withDataset(input, "ctf/" + pieceName(0),
                [](const StoredColumn&) { failFile("ctf/index: the dataset is missing"); });
    return std::nullopt;
  }
  std::optional<std::uint64_t> plainBytes;
  withDataset(input, kPlainRest, [&](const StoredColumn& column) {
    if (column.extents.size() != 1 || column.entries != column.storedBytes())
      failFile(column.name + ": its entries are missing or damaged");
    plainBytes = column.entries;
  });
  return within(input.context.path() + ": ctf/index", [&] {
    WordReader reader(*words);
    const auto original = reader.next<Original>();
    RestIndex index{{}, {}, plainBytes};
    for (auto cuts = reader.next<std::uint64_t>(); cuts != 0; --cuts) index.cuts.push_back(reader.next<Cut>());
    while (!reader.isOver()) index.pieceHashes.push_back(reader.next<std::uint64_t>());
    betweenCuts(index.cuts, original.bytes, [](std::uint64_t, std::uint64_t) {});
    return std::pair{original, index};
  });
}

std::string pathOfPiece(const RestIndex& index, std::uint64_t piece) {
  return index.plainBytes ? kPlainRest : "ctf/" + pieceName(piece);
}

/// Up to `count` bytes from `start` on. It does not check the piece's hash.
std::optional<std::vector<std::uint8_t>> readPartOfPiece(ReaderState& input, const RestIndex& index,
                                                         std::uint64_t piece, std::uint64_t start,
                                                         std::uint64_t count) {
  const std::uint64_t first = start + (index.plainBytes ? piece * index.pieceBytes() : 0);
  std::optional<std::vector<std::uint8_t>> bytes;
  withDataset(input, pathOfPiece(index, piece), [&](const StoredColumn& column) {
    if (column.extents.size() != 1 || first >= column.entries) return;
    bytes.emplace(std::min(count, column.entries - first));
    within(column.name, [&] { column.backing.read(H5T_NATIVE_UINT8, {first}, {bytes->size()}, bytes->data()); });
  });
  return bytes;
}

std::vector<std::uint8_t> readPiece(ReaderState& input, const RestIndex& index, std::uint64_t piece) {
  const std::string path = pathOfPiece(index, piece);
  std::optional<std::vector<std::uint8_t>> bytes = index.plainBytes
                                                       ? readPartOfPiece(input, index, piece, 0, index.pieceBytes())
                                                       : readValues<std::uint8_t>(input, path);
  if (!bytes || piece >= index.pieceHashes.size()) failArchive(input, path, "the dataset is missing");
  if (hashBytes(bytes->data(), bytes->size()) != index.pieceHashes[piece])
    failArchive(input, path, "is damaged: its checksum is wrong");
  return std::move(*bytes);
}

/// An entry has its numbers in over a hundred baskets, anywhere in the file. So this keeps many pages, which are far
/// smaller than a piece. It checks the hash of a piece before it gives the first byte of that.
class RestPages {
 public:
  RestPages(ReaderState& input, RestIndex index) : input_(input), index_(std::move(index)) {
    for (const Cut& cut : index_.cuts) bytesOfFirstCuts_.push_back(bytesOfFirstCuts_.back() + cut.bytes);
  }

  void read(std::uint64_t offset, std::span<std::uint8_t> bytes) {
    for (std::uint64_t at = offset - bytesOfFirstCuts_[cutsBefore(index_.cuts, offset, bytes.size())];
         !bytes.empty();) {
      const std::uint64_t piece = at / index_.pieceBytes();
      const std::uint64_t inPiece = at % index_.pieceBytes();
      const std::uint64_t inPage = inPiece % kPageBytes;
      const std::vector<std::uint8_t>& page = pageAt(piece, inPiece - inPage);
      if (inPage >= page.size()) failArchive(input_, pathOfPiece(index_, piece), "is damaged: it is cut short");
      const std::size_t count = std::min<std::uint64_t>(bytes.size(), page.size() - inPage);
      std::memcpy(bytes.data(), &page[inPage], count);
      bytes = bytes.subspan(count);
      at += count;
    }
  }

 private:
  static constexpr std::uint64_t kPageBytes = std::uint64_t{512} << 10;  ///< As a chunk of a whole piece.
  static constexpr std::size_t kMostPages = (kRestMemoryBytes - kPieceBytes) / kPageBytes;

  struct Page {
    std::pair<std::uint64_t, std::uint64_t> pieceAndStart;
    std::vector<std::uint8_t> bytes;
  };

  const std::vector<std::uint8_t>& pageAt(std::uint64_t piece, std::uint64_t start) {
    const auto known = std::ranges::find(pages_, std::pair(piece, start), &Page::pieceAndStart);
    if (known != pages_.end()) {
      pages_.splice(pages_.begin(), pages_, known);
      return known->bytes;
    }
    if (!checkedPieces_.contains(piece)) readPiece(input_, index_, piece);
    checkedPieces_.insert(piece);
    if (pages_.size() == kMostPages) pages_.pop_back();
    auto bytes = readPartOfPiece(input_, index_, piece, start, std::min(kPageBytes, index_.pieceBytes() - start));
    return pages_.emplace_front(Page{{piece, start}, std::move(bytes).value_or(std::vector<std::uint8_t>())}).bytes;
  }

  ReaderState& input_;
  RestIndex index_;
  std::vector<std::uint64_t> bytesOfFirstCuts_{0};
  std::set<std::uint64_t> checkedPieces_;
  std::list<Page> pages_;  ///< The last used first.
};

std::string recipePath(const std::string& frame) { return "frames/" + frame + "/ctf"; }

}  // namespace

std::optional<Original> Archive::original() const {
  const auto index = readRestIndex(*input_);
  return index ? std::optional(index->first) : std::nullopt;
}

FileEntry Archive::entry() const {
  FileEntry entry;
  const std::optional<Words> words = readSealed(*input_, "ctf/entry");
  if (!words) {
    const std::optional<SourceRecord>& source = input_->root.source;
    if (source && source->hash == original().value_or(Original{}).hash) entry.time = source->time;
    return entry;
  }
  within(input_->context.path() + ": ctf/entry", [&] {
    WordReader reader(*words);
    entry.time = reader.next<std::int64_t>();
    entry.mode = reader.next<std::uint32_t>();
    while (!reader.isOver()) entry.name += static_cast<char>(reader.next<std::uint32_t>());
    const bool isPath = entry.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos;
    if (isPath || entry.name.empty() || entry.name == "." || entry.name == "..")
      failFile("is damaged: it holds no file's name");
  });
  return entry;
}

std::optional<Words> Archive::recipe(const std::string& frame) const { return readSealed(*input_, recipePath(frame)); }

Words Archive::splices(const std::string& frame) const {
  return input_->root.ctfEntries ? readSealed(*input_, splicesPath(frame)).value_or(Words{}) : Words{};
}

FrameNotes Archive::notes() const {
  const Words words = input_->root.ctfEntries ? readSealed(*input_, kFrameNotes).value_or(Words{}) : Words{};
  return within(input_->context.path() + ": " + kFrameNotes, [&] { return FrameNotes(words); });
}

DictionaryCounts Archive::dictionary() const {
  DictionaryCounts counts;
  const std::optional<Words> words = readSealed(*input_, "ctf/dictionary");
  if (!words) return counts;
  within(input_->context.path() + ": ctf/dictionary", [&] {
    WordReader reader(*words);
    for (ExternalCounts& external : std::span(counts).first(kColumnBlocks)) {
      Counts block;
      const auto steps = reader.take(reader.next<std::uint32_t>());
      std::uint32_t value = 0;
      for (const std::uint32_t step : steps)
        block.push_back({static_cast<std::int32_t>(value += step), reader.next<std::uint32_t>()});
      external = ExternalCounts(std::move(block));
    }
  });
  return counts;
}

RestReader Archive::restReader() const {
  auto [original, index] = readRestIndex(*input_).value();
  std::ignore = entry();  // Whoever checks the rest checks this too.
  std::deque<Cut> unread;
  betweenCuts(index.cuts, original.bytes, [&](std::uint64_t offset, std::uint64_t bytes) {
    if (bytes != 0) unread.push_back({offset, bytes});
  });
  return [input = input_, index = std::move(index), unread = std::move(unread), piece = std::vector<std::uint8_t>(),
          taken = std::size_t{0}, nextPiece = std::uint64_t{0}]() mutable -> std::optional<Stretch> {
    if (unread.empty()) return std::nullopt;
    for (; taken == piece.size(); taken = 0) piece = readPiece(*input, index, nextPiece++);
    Cut& left = unread.front();
    const Stretch stretch{left.offset,
                          std::span(piece).subspan(taken, std::min<std::uint64_t>(left.bytes, piece.size() - taken))};
    taken += stretch.bytes.size();
    left = {left.offset + stretch.bytes.size(), left.bytes - stretch.bytes.size()};
    if (left.bytes == 0) unread.pop_front();
    return stretch;
  };
}

void Archive::forEachStretch(const std::function<void(std::uint64_t, std::span<const std::uint8_t>)>& visit) const {
  const RestReader next = restReader();
  while (const std::optional<Stretch> stretch = next()) visit(stretch->offset, stretch->bytes);
}

ReadBytes Archive::readerOfRest() const {
  const auto pages = std::make_shared<RestPages>(*input_, readRestIndex(*input_).value().second);
  return [pages](std::uint64_t offset, void* bytes, std::uint64_t count) {
    pages->read(offset, {static_cast<std::uint8_t*>(bytes), count});
  };
}

RestorationInfo Archive::sizes() const {
  RestorationInfo sizes;
  const auto add = [&](const std::string& path, std::uint64_t& sum) {
    withDataset(*input_, path, [&](const StoredColumn& column) { sum += column.storedBytes(); });
  };
  for (const std::string& frame : input_->root.frames) {
    add(recipePath(frame), sizes.recipeBytes);
    add(splicesPath(frame), sizes.recipeBytes);
  }
  add(kFrameNotes, sizes.recipeBytes);
  add(kPlainRest, sizes.restBytes);
  add("ctf/dictionary", sizes.dictionaryBytes);
  add("ctf/index", sizes.restBytes);
  add("ctf/entry", sizes.restBytes);
  const auto index = readRestIndex(*input_);
  if (index) sizes.originalBytes = index->first.bytes;
  for (std::size_t piece = 0; index && piece < index->second.pieceHashes.size(); ++piece)
    add("ctf/" + pieceName(piece), sizes.restBytes);
  return sizes;
}

void Archive::carryFrame(const std::string& frame, WriterState& output) const {
  if (input_->dropsCtfRecipes) return;
  std::optional<Words> words = std::exchange(output.recipeOfNextFrame, {});
  if (words->empty()) words = output.isPart ? std::nullopt : recipe(frame);
  if (words) writeSealed(output, recipePath(frame), std::move(*words));
}

void Archive::carryRoot(WriterState& output, bool withRest) const {
  if (input_->dropsCtfRecipes) return;
  if (std::optional<Words> words = readSealed(*input_, "ctf/dictionary"))
    writeSealed(output, "ctf/dictionary", std::move(*words));
  if (input_->dropsCtfRest) return;
  const auto index = readRestIndex(*input_);
  if (!index) return;
  if (!withRest) return output.context.warn("", "has only some frames, so the CTF file cannot be restored from it");
  for (std::size_t piece = 0; piece < index->second.pieceHashes.size(); ++piece)
    writePiece(output, index->second, piece, readPiece(*input_, index->second, piece));
  writeRestIndex(output, index->first, index->second);
  if (std::optional<Words> words = readSealed(*input_, "ctf/entry"))
    writeSealed(output, "ctf/entry", std::move(*words));
  for (const std::string& frame : input_->root.frames) {
    if (Words words = splices(frame); !words.empty()) writeSealed(output, splicesPath(frame), std::move(words));
  }
  if (const FrameNotes staying = notes(); !staying.empty()) writeSealed(output, kFrameNotes, staying.words());
  output.ctfEntries = input_->root.ctfEntries;
}

}  // namespace tpczip::detail::ctf
