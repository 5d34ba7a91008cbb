#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "tpczip/jobs/machine.hpp"
#include "tpczip/jobs/report.hpp"

// Values as bytes, for another process of this very program. Names and paths arrive unchanged, even if not UTF-8.

/// Lets `pack` take a struct that cannot be copied as plain bytes. It does not compile unless it has every member.
#define TPCZIP_PACKED_MEMBERS(Type, ...)                   \
  template <class Self, class Visitor>                     \
    requires std::same_as<std::remove_const_t<Self>, Type> \
  void visitMembers(Self& self, Visitor& visit) {          \
    auto& [__VA_ARGS__] = self;                            \
    visit(__VA_ARGS__);                                    \
  }

namespace tpczip::jobs {

class Packer {
 public:
  template <class... Types>
  void operator()(const Types&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const config::Path& path) { put(path.native()); }

  template <class First, class Second>
  void put(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class Type>
  void put(const std::optional<Type>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class... Types>
  void put(const std::variant<Types...>& value) {
    put(value.index());
    std::visit(*this, value);
  }

  template <class Type>
  void put(const Type& value) {
    if constexpr (std::ranges::range<Type>) {
      put(value.size());
      for (const typename Type::value_type& item : value) put(item);
    } else if constexpr (std::is_trivially_copyable_v<Type>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      visitMembers(value, *this);
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : left_(bytes) {}

  template <class... Types>
  void operator()(Types&... values) {
    (take(values), ...);
  }

  template <class Type>
  Type next() {
    Type value{};
    take(value);
    return value;
  }

 private:
  std::string_view nextBytes(std::size_t count) {
    if (left_.size() < count) throw std::logic_error("a packed value is cut short");
    return std::exchange(left_, left_.substr(count)).substr(0, count);
  }

  void take(std::string& text) { text = nextBytes(next<std::size_t>()); }
  void take(config::Path& path) { path = next<std::string>(); }

  template <class Key, class Value>
  void take(std::map<Key, Value>& map) {
    for (auto left = next<std::size_t>(); left != 0; --left) take(map[next<Key>()]);
  }

  template <class Type>
  void take(std::optional<Type>& value) {
    value = next<bool>() ? std::optional(next<Type>()) : std::nullopt;
  }

  template <class... Types>
  void take(std::variant<Types...>& value) {
    const auto held = next<std::size_t>();
    std::size_t index = 0;
    ((index++ == held ? take(value.template emplace<Types>()) : void()), ...);
  }

  template <class Type>
  void take(Type& value) {
    if constexpr (std::ranges::range<Type>) {
      value.clear();
      for (auto left = next<std::size_t>(); left != 0; --left)
        value.insert(value.end(), next<typename Type::value_type>());
    } else if constexpr (std::is_trivially_copyable_v<Type>) {
      nextBytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else {
      visitMembers(value, *this);
    }
  }

  std::string_view left_;
};

template <class Type>
std::string pack(const Type& value) {
  Packer packer;
  packer(value);
  return std::move(packer.bytes);
}

template <class Type>
Type unpack(std::string_view bytes) {
  return Unpacker(bytes).next<Type>();
}

void visitMembers(const config::Job& job, Packer& visit);
void visitMembers(config::Job& job, Unpacker& visit);
TPCZIP_PACKED_MEMBERS(FrameSize, name, clusters, bytes)
TPCZIP_PACKED_MEMBERS(FileSizes, format, isReadable, frames, detectors)
TPCZIP_PACKED_MEMBERS(FileSurvey, linked, hasAllLinks, frames, isCompressed, holdsCtfFile, ctfName, isDictionary, sizes,
                      spans)
TPCZIP_PACKED_MEMBERS(Placement, host, cpus)
TPCZIP_PACKED_MEMBERS(NodeShare, cpus, threads, ranksOnNode, rank)
TPCZIP_PACKED_MEMBERS(MemoryLimit, bytes, origin)
TPCZIP_PACKED_MEMBERS(Gpu, name, id, freeBytes)
TPCZIP_PACKED_MEMBERS(RankDevice, host, gpu, memory)
TPCZIP_PACKED_MEMBERS(Part, path, frames, inputStamp, inputs)
TPCZIP_PACKED_MEMBERS(Portion, name, bytes, weight, predictor, shareOfFrames, chance)
TPCZIP_PACKED_MEMBERS(PlannedTrial, task, frames, rest)
TPCZIP_PACKED_MEMBERS(PlannedFile, index, input, output, original, outputIsNamed, inputBytes, step, part, isSuspect,
                      fatalFrames, o2Variant, trial)
// A part on the disk holds a packed FileResult, so a change to these needs a new kLayoutOfParts.
TPCZIP_PACKED_MEMBERS(StageSeconds, read, transform, coding, verify, write, kernels)
TPCZIP_PACKED_MEMBERS(FrameResult, name, digest, truncation, clusters, foundTracks, o2Variant, witnesses, seconds, rank,
                      queue)
TPCZIP_PACKED_MEMBERS(SkimResult, before, after, notSkimmed)
TPCZIP_PACKED_MEMBERS(FileFindings, json, tables)
TPCZIP_PACKED_MEMBERS(FileResult, index, step, part, o2Variant, status, errors, errorKind, bytes, verified,
                      verifiedWhenWritten, rank, nFrames, memoryBytes, overlapMemoryBytes, warnings, frames,
                      missingFrames, notKept, findings, parts, skim)

}  // namespace tpczip::jobs
