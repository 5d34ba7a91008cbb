#include "ctf/root_tree.hpp"

#include <cstring>

namespace tpczip::detail::ctf {

std::uint64_t Branch::Basket::startOf(std::uint64_t entry) const {
  const std::uint64_t index = entry - firstEntry;
  if (index == entries) return entryBytes;
  return starts.empty() ? index * (entryBytes / entries) : starts[index];
}

Branch::Basket Branch::load(const BasketPlace& place) const {
  Basket basket;
  const Key& key = basket.key = file_->keyAt(place.offset);
  if (key.className != "TBasket" || key.name != name_)
    failFile("is damaged: the record at byte " + std::to_string(place.offset) + " is not its basket");
  Cursor fields(key.tail);
  fields.take(sizeof(std::int16_t) + 2 * sizeof(std::int32_t));
  basket.firstEntry = place.firstEntry;
  basket.entries = fields.number<std::uint32_t>();
  basket.entryBytes = fields.number<std::uint32_t>() - key.keyBytes;
  if (basket.entryBytes > key.contentBytes || basket.entries > basket.entryBytes)
    failFile("is damaged: the sizes of its basket do not agree");
  if (key.isCompressed()) basket.inflated = file_->content(key);
  if (basket.entryBytes == key.contentBytes) return basket;

  const std::vector<std::uint8_t> table =
      key.isCompressed()
          ? std::vector(basket.inflated.begin() + basket.entryBytes, basket.inflated.end())
          : file_->bytesAt(key.offset + key.keyBytes + basket.entryBytes,
                           std::min<std::uint64_t>(key.contentBytes - basket.entryBytes, 4 * (basket.entries + 1ULL)));
  Cursor starts(table);
  starts.take(sizeof(std::uint32_t));
  for (std::uint32_t entry = 0; entry < basket.entries; ++entry)
    basket.starts.push_back(starts.number<std::uint32_t>() - key.keyBytes);
  if (!std::ranges::is_sorted(basket.starts) || (basket.entries != 0 && basket.starts.back() > basket.entryBytes)) {
    failFile("is damaged: the entries of its basket are out of order");
  }
  return basket;
}

const Branch::Basket& Branch::basketWith(std::uint64_t entry) {
  const auto holds = [&] { return entry >= last_.firstEntry && entry - last_.firstEntry < last_.entries; };
  if (holds()) return last_;
  last_ = {};
  const auto next = std::ranges::upper_bound(baskets_, entry, {}, &BasketPlace::firstEntry);
  if (next != baskets_.begin()) last_ = load(next[-1]);
  if (!holds()) failFile("lacks this entry: the file is damaged, or was not closed properly");
  return last_;
}

Branch::Stretch Branch::locate(std::uint64_t entry) {
  const Basket& basket = basketWith(entry);
  const std::uint64_t start = basket.startOf(entry);
  const std::uint64_t size = basket.startOf(entry + 1) - start;
  if (basket.key.isCompressed()) return {size, std::nullopt};
  return {size, basket.key.offset + basket.key.keyBytes + start};
}

void Branch::read(std::uint64_t entry, std::uint64_t skipped, void* bytes, std::uint64_t count) {
  if (count == 0) return;
  if (const auto offset = locate(entry).offset) {
    file_->descriptor().read(*offset + skipped, bytes, count);
  } else {
    std::memcpy(bytes, last_.inflated.data() + last_.startOf(entry) + skipped, count);
  }
}

std::vector<std::uint8_t> Branch::bytesOf(std::uint64_t entry) {
  std::vector<std::uint8_t> bytes(locate(entry).size);
  read(entry, 0, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace tpczip::detail::ctf
