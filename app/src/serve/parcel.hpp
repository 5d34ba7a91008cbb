#pragma once

#include <memory>
#include <memory_resource>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tpczip/array.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::app {

/// A request of the Python package, or the reply to one: JSON, and the values and the descriptors that it refers to.
/// A large array has shared memory of its own, so that it is freed on its own. `_parcel.py` is the other side.
class Parcel : public std::pmr::memory_resource {
 public:
  /// Nothing once the other side has gone.
  static std::unique_ptr<Parcel> receive(int socket);
  void send(int socket) const;

  /// Each gives the JSON that refers to the values. Large ones that lie in memory from `allocate` are not copied.
  nlohmann::json add(std::string_view bytes);
  nlohmann::json add(const Array& array);
  nlohmann::json add(const std::vector<Array>& arrays);

  /// They live as long as the parcel.
  std::string_view bytesAt(const nlohmann::json& reference);
  Array arrayAt(const nlohmann::json& reference);

  nlohmann::json body = nlohmann::json::object();
  std::vector<Descriptor> descriptors;

 private:
  struct Mapping {
    std::shared_ptr<char> memory;
    std::size_t descriptor;
  };

  char* map(std::size_t descriptor, std::size_t bytes);
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* /*memory*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::string smallValues_;
  std::vector<Mapping> mappings_;
  std::pmr::monotonic_buffer_resource smallMemory_;
};

// Paths and names need not be UTF-8, as JSON's strings must. So they travel as lists of bytes.
nlohmann::json nameToJson(std::string_view name);
std::string nameFromJson(const nlohmann::json& bytes);

}  // namespace tpczip::app
