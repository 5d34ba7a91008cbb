#include "serve/parcel.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "tpczip/error.hpp"

namespace tpczip::app {
namespace {

/// Below this a copy through the socket is quicker than a mapping.
constexpr std::size_t kLeastSharedBytes = std::size_t{256} << 10;

/// The bytes of the JSON and of the small values, which follow, and the number of descriptors. Each of those then comes
/// with one more byte.
using ParcelSizes = std::array<std::uint64_t, 3>;

[[noreturn]] void failSharing() {
  throw Error(ErrorKind::limit, "cannot get shared memory: " + std::generic_category().message(errno));
}

bool receiveWhole(int socket, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = recv(socket, static_cast<char*>(bytes) + done, size - done, 0);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

void sendWhole(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) return;
    bytes.remove_prefix(count);
  }
}

/// Calls transfer(message) with a message of one byte that has room for a descriptor, and gives what is in that room.
template <class Transfer>
int passDescriptor(int descriptor, const Transfer& transfer) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> room{};
  msghdr message{nullptr, 0, &data, 1, room.data(), room.size(), 0};
  cmsghdr* const rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  if (transfer(&message) < 0) throw std::system_error(errno, std::generic_category(), "cannot pass a descriptor");
  std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return descriptor;
}

}  // namespace

std::unique_ptr<Parcel> Parcel::receive(int socket) {
  ParcelSizes sizes{};
  if (!receiveWhole(socket, sizes.data(), sizeof sizes)) return nullptr;
  const auto [jsonBytes, valueBytes, nDescriptors] = sizes;
  auto parcel = std::make_unique<Parcel>();
  std::string text(jsonBytes, '\0');
  parcel->smallValues_.resize(valueBytes);
  if (!receiveWhole(socket, text.data(), jsonBytes) || !receiveWhole(socket, parcel->smallValues_.data(), valueBytes))
    return nullptr;
  parcel->body = nlohmann::json::parse(text);
  const auto transfer = [socket](msghdr* message) { return recvmsg(socket, message, MSG_CMSG_CLOEXEC); };
  while (parcel->descriptors.size() < nDescriptors) parcel->descriptors.emplace_back(passDescriptor(-1, transfer));
  return parcel;
}

void Parcel::send(int socket) const {
  const std::string text = body.dump();
  const ParcelSizes sizes{text.size(), smallValues_.size(), descriptors.size()};
  sendWhole(socket, std::string(reinterpret_cast<const char*>(sizes.data()), sizeof sizes) + text + smallValues_);
  for (const Descriptor& descriptor : descriptors)
    passDescriptor(descriptor.number(), [socket](msghdr* message) { return sendmsg(socket, message, MSG_NOSIGNAL); });
}

char* Parcel::map(std::size_t descriptor, std::size_t bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptors.at(descriptor).number(), 0);
  if (memory == MAP_FAILED) failSharing();
  mappings_.push_back({{static_cast<char*>(memory), [bytes](char* start) { munmap(start, bytes); }}, descriptor});
  return static_cast<char*>(memory);
}

void* Parcel::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (bytes < kLeastSharedBytes) return smallMemory_.allocate(bytes, alignment);
  const int file = descriptors.emplace_back(memfd_create("tpczip-array", MFD_CLOEXEC)).number();
  if (file < 0 || ftruncate(file, static_cast<off_t>(bytes)) != 0) failSharing();
  return map(descriptors.size() - 1, bytes);
}

nlohmann::json Parcel::add(std::string_view bytes) {
  if (bytes.size() < kLeastSharedBytes) {
    const std::size_t offset = smallValues_.size();
    smallValues_ += bytes;
    return {{"size", bytes.size()}, {"offset", offset}};
  }
  const auto holder =
      std::ranges::find_if(mappings_, [&](const Mapping& each) { return each.memory.get() == bytes.data(); });
  if (holder != mappings_.end()) return {{"size", bytes.size()}, {"descriptor", holder->descriptor}};
  const void* const copy = std::memcpy(allocate(bytes.size()), bytes.data(), bytes.size());
  return add(std::string_view(static_cast<const char*>(copy), bytes.size()));
}

nlohmann::json Parcel::add(const Array& array) {
  return {{"name", nameToJson(array.name)},
          {"kind", std::string(1, static_cast<char>(array.kind))},
          {"entryBytes", array.entryBytes},
          {"shape", array.shape},
          {"bytes", add(std::string_view(array.bytes))},
          {"parts", add(array.parts)}};
}

nlohmann::json Parcel::add(const std::vector<Array>& arrays) {
  nlohmann::json references = nlohmann::json::array();
  for (const Array& array : arrays) references.push_back(add(array));
  return references;
}

std::string_view Parcel::bytesAt(const nlohmann::json& reference) {
  const auto size = reference.at("size").get<std::size_t>();
  if (reference.contains("descriptor")) return {map(reference["descriptor"], size), size};
  return std::string_view(smallValues_).substr(reference.at("offset"), size);
}

Array Parcel::arrayAt(const nlohmann::json& reference) {
  Array array{nameFromJson(reference.at("name")), static_cast<Array::Kind>(reference.at("kind").get<std::string>()[0]),
              reference.at("entryBytes"), reference.at("shape"), std::string(bytesAt(reference.at("bytes")))};
  for (const nlohmann::json& part : reference.at("parts")) array.parts.push_back(arrayAt(part));
  return array;
}

nlohmann::json nameToJson(std::string_view name) { return std::vector<std::uint8_t>(name.begin(), name.end()); }

std::string nameFromJson(const nlohmann::json& bytes) {
  const auto values = bytes.get<std::vector<std::uint8_t>>();
  return {values.begin(), values.end()};
}

}  // namespace tpczip::app
