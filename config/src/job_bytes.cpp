#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "config/job_json.hpp"
#include "keys.hpp"

namespace tpczip::config {
namespace {

template <class Type>
constexpr bool kIsOptional = false;
template <class Type>
constexpr bool kIsOptional<std::optional<Type>> = true;

template <class Type>
void putBytes(std::string& bytes, const Type& value) {
  if constexpr (kIsOptional<Type>) {
    putBytes(bytes, value.has_value());
    if (value) putBytes(bytes, *value);
  } else if constexpr (std::is_same_v<Type, Path>) {
    putBytes(bytes, value.native());
  } else if constexpr (std::is_trivially_copyable_v<Type>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    putBytes(bytes, value.size());
    for (const auto& item : value) putBytes<std::ranges::range_value_t<Type>>(bytes, item);
  }
}

template <class Type>
Type takeBytes(std::string_view& bytes) {
  Type value{};
  if constexpr (kIsOptional<Type>) {
    if (takeBytes<bool>(bytes)) value = takeBytes<typename Type::value_type>(bytes);
  } else if constexpr (std::is_same_v<Type, Path>) {
    value = takeBytes<std::string>(bytes);
  } else if constexpr (std::is_trivially_copyable_v<Type>) {
    if (bytes.size() < sizeof value) throw std::logic_error("a packed job is cut short");
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else {
    for (auto left = takeBytes<std::size_t>(bytes); left != 0; --left)
      value.insert(value.end(), takeBytes<std::ranges::range_value_t<Type>>(bytes));
  }
  return value;
}

template <class AnyJob, class Visitor>
void forEachMember(AnyJob& job, const Visitor& visit) {
  visit(job.file);
  visit(job.givenKeys);
  visit(job.compression);  // Whole, since it has a member that follows from a key without being one.
  forEachKey(job, [&](std::string_view /*key*/, auto& member, Bounds /*bounds*/) { visit(member); });
}

}  // namespace

std::string packJob(const Job& job) {
  std::string bytes;
  forEachMember(job, [&](const auto& member) { putBytes(bytes, member); });
  return bytes;
}

Job unpackJob(const std::string& bytes) {
  Job job;
  std::string_view left = bytes;
  forEachMember(job, [&]<class Type>(Type& member) { member = takeBytes<Type>(left); });
  return job;
}

}  // namespace tpczip::config
