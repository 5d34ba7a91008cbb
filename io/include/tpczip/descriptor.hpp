#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

namespace tpczip {

/// Owns the descriptor of a file or a socket. The texts of its errors do not name the file.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  /// Refuses all but regular files, and those that a writer has locked. It does not wait for a pipe's writer.
  static Descriptor openToRead(const std::filesystem::path& path);

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] std::uint64_t size() const;

  /// Gives the number of bytes read, which is less than `size` only at the file's end.
  std::size_t readUpTo(std::uint64_t offset, void* bytes, std::size_t size) const;
  /// Throws if the file ends first.
  void read(std::uint64_t offset, void* bytes, std::size_t size) const;
  [[nodiscard]] bool holdsOnlyZeros(std::uint64_t start, std::uint64_t end) const;
  void write(std::uint64_t offset, const void* bytes, std::size_t size) const;

 private:
  int number_;
};

/// Lets this process open as many files as the system allows. A virtual dataset needs all its sources open at once.
void allowAllDescriptors();

namespace detail {

/// Throws an I/O Error that reads "<action>: <the system's text for code>".
[[noreturn]] void failSystem(const std::string& action, int code);

inline constexpr const char* kStillBeingWritten = "is still being written: another process has it open and locked";

/// Whether `path` is a descriptor's entry under /proc for a file that has no name, such as one that was removed.
bool isNameless(const std::filesystem::path& path);
/// The path without its links, or as it is if that cannot be found.
std::filesystem::path withoutLinks(const std::filesystem::path& path);

}  // namespace detail
}  // namespace tpczip
