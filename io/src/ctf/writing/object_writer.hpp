#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ctf/object_reader.hpp"

namespace tpczip::detail::ctf {

/// Writes what Cursor and ObjectReader read.
class ObjectWriter {
 public:
  /// References count from the start of the record's key.
  explicit ObjectWriter(std::uint32_t keyBytes = 0) : keyBytes_(keyBytes) {}

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }

  void raw(std::span<const std::uint8_t> bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

  /// Each of the values as a T.
  template <class T, class... Values>
  void numbers(Values... values) {
    (raw(bigEndian(static_cast<T>(values))), ...);
  }

  void text(std::string_view letters) {
    constexpr std::size_t kLong = 255;
    numbers<std::uint8_t>(std::min(letters.size(), kLong));
    if (letters.size() >= kLong) numbers<std::uint32_t>(letters.size());
    bytes_.insert(bytes_.end(), letters.begin(), letters.end());
  }

  /// Its length, its version, and then what fields() writes.
  template <class Fields>
  void object(std::uint16_t version, const Fields& fields) {
    withLength([&] {
      numbers<std::uint16_t>(version);
      fields();
    });
  }

  /// The TObject that most classes derive from.
  void base() {
    numbers<std::uint16_t>(1);
    numbers<std::uint32_t>(0, 0);
  }

  void named(std::string_view name, std::string_view title) {
    object(1, [&] {
      base();
      text(name);
      text(title);
    });
  }

  /// A TObjArray, for which pointTo(item) writes each pointer.
  template <class Items, class PointTo>
  void array(const Items& items, const PointTo& pointTo) {
    object(3, [&] {
      base();
      text("");
      numbers<std::int32_t>(items.size(), 0);
      for (const auto& item : items) pointTo(item);
    });
  }

  /// The first pointer to an object brings it, with write(), and the later ones refer to that.
  template <class Write>
  void pointer(const void* identity, const std::string& className, const Write& write) {
    if (identity == nullptr) return numbers<std::uint32_t>(0);
    const auto [known, isNew] = objects_.try_emplace(identity, nextReference());
    if (!isNew) return numbers<std::uint32_t>(known->second);
    withLength([&] {
      const auto [knownClass, isNewClass] = classes_.try_emplace(className, nextReference());
      numbers<std::uint32_t>(isNewClass ? kNewClass : kEarlierClass + knownClass->second);
      if (isNewClass) bytes_.insert(bytes_.end(), className.c_str(), className.c_str() + className.size() + 1);
      write();
    });
  }

  /// Of an object that a pointer has begun to bring, and else 0.
  [[nodiscard]] std::uint32_t referenceTo(const void* identity) const {
    const auto known = objects_.find(identity);
    return known == objects_.end() ? 0 : known->second;
  }

 private:
  template <class T>
  static std::array<std::uint8_t, sizeof(T)> bigEndian(T value) {
    auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(T)>>(value);
    std::ranges::reverse(bytes);
    return bytes;
  }

  template <class Write>
  void withLength(const Write& write) {
    const std::size_t start = bytes_.size();
    numbers<std::uint32_t>(0);
    write();
    const std::size_t length = bytes_.size() - start - sizeof(std::uint32_t);
    if (length >= Cursor::kHasLength) throw Error(ErrorKind::limit, "an object is over ROOT's limit of 1 GiB");
    std::ranges::copy(bigEndian(static_cast<std::uint32_t>(Cursor::kHasLength + length)), &bytes_[start]);
  }

  [[nodiscard]] std::uint32_t nextReference() const {
    return static_cast<std::uint32_t>(keyBytes_ + bytes_.size() + kReferenceOffset);
  }

  std::uint32_t keyBytes_;
  std::vector<std::uint8_t> bytes_;
  std::map<std::string, std::uint32_t> classes_;
  std::map<const void*, std::uint32_t> objects_;
};

}  // namespace tpczip::detail::ctf
