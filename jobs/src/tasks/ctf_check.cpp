#include "tasks/ctf_check.hpp"

#include "report/text.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {

namespace ctf = detail::ctf;

CtfCheck::CtfCheck(const TaskSetup& setup, const FileReader& input)
    : setup_(setup), input_(input), dictionary_(ctf::Archive(input).dictionary()) {
  if (ctf::isRootFile(setup.file.original)) original_.emplace(setup.job, setup.file.original, 1);
}

bool CtfCheck::applies(const TaskSetup& setup, const FileReader& input) {
  const ctf::Archive archive(input);
  return ctf::isRootFile(setup.file.original) || archive.original() ||
         (!input.frames().empty() && archive.recipe(input.frames().front()));
}

void CtfCheck::failAgainst(const std::string& place, const std::string& cause) const {
  throw Error(ErrorKind::badData, place + ": against " + setup_.file.original.string() + ": " + cause);
}

void CtfCheck::read(Slot& slot) const { readRecipe(input_, slot); }

void CtfCheck::code(Slot& slot) const { remakePayloads(dictionary_, setup_.io.threads, slot); }

void CtfCheck::compare(const Slot& slot) {
  if (!original_) return;
  const std::string place = placeOf(setup_.file.name(), slot.result.name);
  const std::uint64_t index = CtfInput::entryOf(slot.result.name);
  if (index >= original_->file().entries()) failAgainst(place, "the original has no such entry");
  const std::vector<ctf::Payload> payloads = original_->file().payloads(original_->file().describe(index));
  for (std::size_t block = 0; block < ctf::kColumnBlocks; ++block) {
    const ctf::Payload& remade = slot.ctf.payloads.at(block);
    if (remade.words != payloads[block].words || remade.offset != payloads[block].offset)
      failAgainst(place, ctf::blockPlace(block) + ": differs");
  }
}

void CtfCheck::finish(bool coversOriginal) {
  const std::string name = setup_.file.name();
  const ctf::Archive archive(input_);
  const std::optional<ctf::Original> whole = archive.original();
  if (!whole && original_ && (coversOriginal || setup_.job.audit))
    failAgainst(name, "it lacks the bytes round the TPC's payloads, so it cannot restore that file");
  if (!whole)
    return setup_.io.warn(name + ": has only some frames of its CTF file, so that cannot be restored from it");
  if (whole->entries != input_.frames().size())
    throw Error(ErrorKind::badData, name + ": lacks frames of its CTF file, so that cannot be restored");
  const ctf::RootFile* const file = original_ ? &original_->file().root() : nullptr;
  if (file != nullptr && file->size() != whole->bytes)
    failAgainst(name,
                "it has " + counted(file->size(), "byte") + ", but the archive gives " + withCommas(whole->bytes));
  archive.forEachStretch([&](std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    if (file == nullptr) return;
    const std::vector<std::uint8_t> expected = file->bytesAt(offset, bytes.size());
    if (std::ranges::equal(expected, bytes)) return;
    failAgainst(name, "byte " +
                          std::to_string(offset + (std::ranges::mismatch(expected, bytes).in1 - expected.begin())) +
                          " differs");
  });
}

}  // namespace tpczip::jobs
