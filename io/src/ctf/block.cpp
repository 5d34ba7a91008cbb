#include "ctf/block.hpp"

#include <array>
#include <bit>

#include "ctf/cursor.hpp"
#include "ctf/rans_loops.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {
namespace {

void requireSound(bool holds, const std::string& cause) {
  if (!holds) failFile("is damaged: " + cause);
}

void checkFits(const BitFields& fields, std::uint64_t count, std::uint64_t words, const std::string& part) {
  requireSound(fields.bits <= 32, "its " + part + " have more than 32 bits");
  requireSound(count * fields.bits <= 32 * words,
               std::to_string(count) + " " + part + " do not fit in their " + std::to_string(words) + " words");
}

}  // namespace

void checkRecord(const BlockRecord& record) {
  if (record.mode > Mode::packed) {
    throw Error(ErrorKind::tooNew,
                "has the unknown storage mode " + std::to_string(static_cast<std::uint32_t>(record.mode)));
  }
  if (record.count == 0) return;
  requireSound(record.mode != Mode::empty, "it is marked as empty");
  requireSound(record.valueBytes <= 4 && std::has_single_bit(record.valueBytes),
               "its values have " + std::to_string(record.valueBytes) + " bytes");
  if (record.mode != Mode::entropy)
    return checkFits(BitFields::ofData(record), record.count, record.dataWords, "values");
  requireSound(record.states >= 2 && record.states < 256 && std::has_single_bit(record.states),
               "it has " + std::to_string(record.states) + " states");
  requireSound(record.bits <= (record.ansVersion == 0 ? 30 : 20),
               "its frequencies have " + std::to_string(record.bits) + " bits");
  requireSound(record.idleWords <= 1 && record.dataWords >= 2 * record.states + record.idleWords,
               "its data is shorter than its states");
  requireSound(record.literalCount <= record.count, "it has more literals than values");
  checkFits(BitFields::ofLiterals(record), record.literalCount, record.literalWords, "literals");
}

void swapBytes(std::span<std::uint32_t> words) { fastestRansLoops().swap(words); }

std::string blockName(std::size_t index) {
#define TPCZIP_NAME(name, Type, length) #name,
  constexpr std::array kNames{TPCZIP_COLUMNS(TPCZIP_NAME) "trigger orbits", "trigger crossings", "trigger types"};
#undef TPCZIP_NAME
  return kNames.at(index);
}

std::string blockPlace(std::size_t index) { return "block " + std::to_string(index) + " (" + blockName(index) + ")"; }

}  // namespace tpczip::detail::ctf
