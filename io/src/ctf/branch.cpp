#include "ctf/root_tree.hpp"

#include <cstring>

namespace tpczip::detail::ctf {
namespace {

constexpr const char* kSizesDisagree = "is damaged: the sizes of its basket do not agree";

}  // namespace

std::uint64_t Branch::Basket::startOf(std::uint64_t entry) const {
  const std::uint64_t index = entry - firstEntry;
  if (index == entries) return entryBytes;
  return starts.empty() ? index * (entryBytes / entries) : starts[index];
}

void Branch::Basket::readSizes(Cursor& fields, const Key& key) {
  fields.take(sizeof(std::int16_t) + 2 * sizeof(std::int32_t));
  entries = fields.number<std::uint32_t>();
  const auto end = fields.number<std::uint32_t>();
  entryBytes = end - key.keyBytes;
  if (end < key.keyBytes || entries > entryBytes) failFile(kSizesDisagree);
}

void Branch::Basket::readStarts(Cursor& list, const Key& key) {
  list.take(sizeof(std::uint32_t));  // The list's length.
  for (std::uint32_t entry = 0; entry < entries; ++entry) starts.push_back(list.number<std::uint32_t>() - key.keyBytes);
  if (!std::ranges::is_sorted(starts) || (entries != 0 && starts.back() > entryBytes))
    failFile("is damaged: the entries of its basket are out of order");
}

Branch::Basket Branch::loadRecord(const BasketPlace& place) const {
  const Key key = file_->keyAt(place.offset);
  if (key.className != "TBasket" || key.name != name_)
    failFile("is damaged: the record at byte " + std::to_string(place.offset) + " is not its basket");
  Basket basket;
  basket.firstEntry = place.firstEntry;
  Cursor fields(key.tail);
  basket.readSizes(fields, key);
  if (basket.entryBytes > key.contentBytes) failFile(kSizesDisagree);
  if (key.isCompressed()) {
    basket.content = file_->content(key);
    basket.packedRecord = key.offset;
  } else {
    basket.offset = key.offset + key.keyBytes;
  }
  if (basket.entryBytes == key.contentBytes) return basket;

  const std::vector<std::uint8_t> table =
      basket.offset
          ? file_->bytesAt(*basket.offset + basket.entryBytes,
                           std::min<std::uint64_t>(key.contentBytes - basket.entryBytes, 4 * (basket.entries + 1ULL)))
          : std::vector(basket.content.begin() + basket.entryBytes, basket.content.end());
  Cursor starts(table);
  basket.readStarts(starts, key);
  return basket;
}

Branch::Basket Branch::loadEmbedded() const {
  constexpr int kFormWithStarts = 11;
  constexpr int kFormOfOneSize = 12;
  Cursor cursor(embedded_);
  const Key key = readKey(cursor);
  if (key.className != "TBasket" || key.name != name_) failFile("is damaged: its embedded basket is not its own");
  Basket basket;
  basket.firstEntry = baskets_.back().firstEntry;
  basket.readSizes(cursor, key);
  const int form = cursor.number<std::uint8_t>();
  if (form != kFormWithStarts && form != kFormOfOneSize) {
    throw Error(ErrorKind::tooNew,
                "its embedded basket has the unknown form " + std::to_string(form) + "; this release reads 11 and 12");
  }
  if (form == kFormWithStarts && basket.entries != 0) basket.readStarts(cursor, key);
  cursor.take(key.keyBytes);  // A stale copy of the key.
  if (cursor.left() != basket.entryBytes) failFile(kSizesDisagree);
  const auto entries = cursor.take(basket.entryBytes);
  basket.content.assign(entries.begin(), entries.end());
  return basket;
}

const Branch::Basket& Branch::basketWith(std::uint64_t entry) {
  const auto holds = [&] { return entry >= last_.firstEntry && entry - last_.firstEntry < last_.entries; };
  if (holds()) return last_;
  last_ = {};
  const auto next = std::ranges::upper_bound(baskets_, entry, {}, &BasketPlace::firstEntry);
  if (next == baskets_.end() && !embedded_.empty()) {
    last_ = loadEmbedded();
  } else if (next != baskets_.begin()) {
    last_ = loadRecord(next[-1]);
  }
  if (!holds()) failFile("lacks this entry: the file is damaged, or was not closed properly");
  return last_;
}

Branch::Stretch Branch::locate(std::uint64_t entry) {
  const Basket& basket = basketWith(entry);
  const std::uint64_t start = basket.startOf(entry);
  const std::uint64_t size = basket.startOf(entry + 1) - start;
  return {size, basket.offset ? std::optional(*basket.offset + start) : std::nullopt,
          basket.packedRecord ? std::optional(PackedPlace{*basket.packedRecord, start}) : std::nullopt};
}

void Branch::read(std::uint64_t entry, std::uint64_t skipped, void* bytes, std::uint64_t count) {
  if (count == 0) return;
  if (const auto offset = locate(entry).offset) {
    file_->read(*offset + skipped, bytes, count);
  } else {
    std::memcpy(bytes, last_.content.data() + last_.startOf(entry) + skipped, count);
  }
}

std::vector<std::uint8_t> Branch::bytesOf(std::uint64_t entry) {
  std::vector<std::uint8_t> bytes(locate(entry).size);
  read(entry, 0, bytes.data(), bytes.size());
  return bytes;
}

std::vector<std::uint64_t> Branch::numbersOf64Bits(std::uint64_t entries) {
  if (holdsReals_) failFile("holds floating-point numbers, but must hold integers of 64 bits");
  std::vector<std::uint64_t> numbers;
  while (numbers.size() < entries) {
    const Basket& basket = basketWith(numbers.size());
    if (!basket.starts.empty() || basket.entryBytes != sizeof(std::uint64_t) * basket.entries)
      failFile("does not hold single numbers of 8 bytes");
    const std::uint64_t count = std::min(entries, basket.firstEntry + basket.entries) - numbers.size();
    std::vector<std::uint8_t> bytes(count * sizeof(std::uint64_t));
    read(numbers.size(), 0, bytes.data(), bytes.size());
    for (Cursor cursor(bytes); cursor.left() != 0;) numbers.push_back(cursor.number<std::uint64_t>());
  }
  return numbers;
}

}  // namespace tpczip::detail::ctf
