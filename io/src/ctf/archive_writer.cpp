#include "ctf/archive_layout.hpp"

#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

int levelFor(std::size_t bytes, int levelOfFile) {
  // ROOT's own records, the dictionaries and the recipes are small, and are worth a thorough search. Level 9
  // would take three times as long, to save 1%.
  constexpr std::size_t kMostThoroughBytes = std::size_t{2} << 20;
  return bytes <= kMostThoroughBytes ? 7 : std::max(levelOfFile, 1);
}

void appendSeal(Words& words) { append(words, hashBytes(words.data(), words.size() * sizeof(std::uint32_t))); }

template <class T>
void writeValues(WriterState& output, const std::filesystem::path& path, std::span<const T> values) {
  IoOptions options;
  options.threads = output.context.threads();
  options.deflateLevel = levelFor(values.size_bytes(), output.context.deflateLevel());
  IoContext context(output.context.path(), options);
  Handle parent = groupAt(output.file, path.parent_path());
  writeColumns(
      {{parent, path.filename().string(), values.data(), values.size()}}, Packing::deflated, context,
      [&] { output.checkProgress(); }, output.packedAhead.lock().get());
  parent.close();
}

template <class Work>
void writeStep(WriterState& output, const Work& work) {
  output.step([&] { within(output.context.path(), work); });
}

template <class T>
std::vector<T> narrowed(const Words& words) {
  return {words.begin(), words.end()};
}

void writeTriggers(hid_t frame, std::uint32_t firstOrbit, const Triggers& triggers, IoContext& context) {
  Handle group = groupAt(frame, "extra/triggers");
  const auto orbitSteps = narrowed<std::int32_t>(triggers.stored[0]);
  const auto crossings = narrowed<std::int16_t>(triggers.stored[1]);
  const auto types = narrowed<std::uint8_t>(triggers.stored[2]);
  const auto column = [&](const char* name, const auto& values) {
    return ColumnWrite(group, name, values.data(), values.size());
  };
  writeColumns(
      {column("orbit", triggers.orbit), column("crossing", triggers.crossing), column("type", triggers.type),
       column("storedOrbitStep", orbitSteps), column("storedCrossing", crossings), column("storedType", types)},
      Packing::checksummed, context, [&] { context.poll(); });
  writeNumber(group, "firstOrbitTrig", firstOrbit);
  group.close();
}

Words wordsOfEntry(const std::filesystem::path& path) {
  Words words;
  append(words, statSource(path).time);
  words.push_back(
      static_cast<std::uint32_t>(std::filesystem::status(path).permissions() & std::filesystem::perms::all));
  for (const char byte : path.filename().string()) words.push_back(static_cast<std::uint8_t>(byte));
  return words;
}

}  // namespace

void writeSealed(WriterState& output, const std::string& path, Words words) {
  appendSeal(words);
  writeValues<std::uint32_t>(output, path, words);
}

void writePiece(WriterState& output, const RestIndex& index, std::uint64_t piece, std::span<const std::uint8_t> bytes) {
  if (!index.plainBytes) return writeValues(output, "ctf/" + pieceName(piece), bytes);
  const std::filesystem::path path = kPlainRest;
  const Handle parent = groupAt(output.file, path.parent_path());
  const hsize_t size = *index.plainBytes;
  Handle dataset = piece != 0 ? openMember(parent, path.filename())
                              : createDataset(parent, path.filename(), H5T_STD_U8LE,
                                              Handle(H5Screate_simple(1, &size, nullptr), kCannotWrite),
                                              Handle(H5Pcreate(H5P_DATASET_CREATE), kCannotWrite));
  const BoxSelection box(dataset, {piece * index.pieceBytes()}, {bytes.size()});
  checked(H5Dwrite(dataset, H5T_STD_U8LE, box.inMemory, box.inFile, H5P_DEFAULT, bytes.data()), kCannotWrite);
  dataset.close();
  output.checkProgress();
}

void writeRestIndex(WriterState& output, const Original& original, const RestIndex& index) {
  Words words;
  append(words, original);
  append(words, std::uint64_t{index.cuts.size()});
  for (const Cut& cut : index.cuts) append(words, cut);
  for (const std::uint64_t hash : index.pieceHashes) append(words, hash);
  writeSealed(output, "ctf/index", std::move(words));
}

void putLabels(hid_t frame, FileKind kind, const CtfFrame& entry, IoContext& context) {
  const Labels& labels = entry.entry.labels;
  Handle owner = groupAt(frame, kind == FileKind::compressed ? "inputAttributes" : "");
  writeNumber(owner, "run", labels.run);
  writeNumber(owner, "creationTime", labels.creationTime);
  writeNumber(owner, "firstTForbit", labels.firstTForbit);
  if (labels.tfCounter) writeNumber(owner, "tfCounter", *labels.tfCounter);
  writeNumber(owner, "detectors", labels.detectors);
  owner.close();
  if (!entry.triggers.orbit.empty()) writeTriggers(frame, labels.firstOrbitTrig, entry.triggers, context);
}

void writeLabels(WriterState& output, const std::string& frame, const CtfFrame& entry) {
  writeStep(output, [&] {
    const Handle group = groupAt(output.file, "frames/" + frame);
    putLabels(group, output.kind, entry, output.context);
    output.seal(group);
  });
}

void packRecipe(Words& recipe, const IoOptions& options, PackedChunks& packed) {
  const std::size_t size = recipe.size();
  appendSeal(recipe);
  packed.add(recipe.data(), recipe.size(), Packing::deflated,
             levelFor(recipe.size() * sizeof(std::uint32_t), options.deflateLevel));
  packed.pack(options.threads);
  recipe.resize(size);  // The seal comes back, in the same place.
}

void writeRecipe(WriterState& output, const std::string& frame, Words recipe) {
  writeStep(output, [&] { writeSealed(output, "frames/" + frame + "/ctf", std::move(recipe)); });
}

void writeDictionary(WriterState& output, const DictionaryCounts& counts) {
  // Steps between the values, and apart from the counts: so both deflate well.
  Words words;
  for (const ExternalCounts& external : std::span(counts).first(kColumnBlocks)) {
    const Counts& block = external.counts();
    words.push_back(static_cast<std::uint32_t>(block.size()));
    std::uint32_t previous = 0;
    for (const Count& each : block) words.push_back(each.value - std::exchange(previous, each.value));
    for (const Count& each : block) words.push_back(each.count);
  }
  writeStep(output, [&] { writeSealed(output, "ctf/dictionary", std::move(words)); });
}

std::uint64_t writeRest(WriterState& output, const CtfFile& file, std::uint64_t hash, const ArchivePlan& plan,
                        const std::vector<FrameNote>& notes, RestForm form) {
  RestIndex index{plan.cuts, {}};
  if (form == RestForm::plain) index.plainBytes = file.root().size();
  const std::uint64_t pieceBytes = index.pieceBytes();
  const auto piece = makeBuffer<std::uint8_t>(pieceBytes);
  const std::uint64_t bytesBefore = output.pending.descriptor().size();
  std::size_t filled = 0;
  const auto flush = [&] {
    writeStep(output, [&] { writePiece(output, index, index.pieceHashes.size(), {piece.get(), filled}); });
    index.pieceHashes.push_back(hashBytes(piece.get(), std::exchange(filled, 0)));
  };
  betweenCuts(index.cuts, file.root().size(), [&](std::uint64_t offset, std::uint64_t bytes) {
    for (const std::uint64_t end = offset + bytes; offset < end;) {
      if (filled == pieceBytes) flush();
      const std::uint64_t count = std::min(end - offset, pieceBytes - filled);
      within(file.path(), [&] { file.root().read(offset, piece.get() + filled, count); });
      filled += count;
      offset += count;
    }
  });
  flush();
  const std::uint64_t bytesOfPieces = output.pending.descriptor().size() - bytesBefore;
  writeStep(output, [&] {
    writeRestIndex(output, {file.root().size(), hash, file.entries()}, index);
    writeSealed(output, "ctf/entry", wordsOfEntry(file.path()));
    for (const auto& [entry, words] : plan.splices) writeSealed(output, splicesPath(frameOfEntry(entry)), words);
    const FrameNotes staying(plan.stays, notes);
    if (!staying.empty()) writeSealed(output, kFrameNotes, staying.words());
    if (!staying.empty() || !plan.splices.empty() || index.plainBytes) output.ctfEntries = file.entries();
  });
  return bytesOfPieces;
}

}  // namespace tpczip::detail::ctf
