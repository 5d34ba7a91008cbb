#include "text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "text.hpp"

namespace tpczip::config {

std::string readBytes(const Path& file, std::size_t limitMib) {
  const auto failToRead = [] { failJob("cannot be read: " + std::generic_category().message(errno)); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rb"), &std::fclose);
  if (!stream) failToRead();
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (std::feof(stream.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stream.get()));
    if (std::ferror(stream.get()) != 0) failToRead();
    if (bytes.starts_with("\x89HDF")) failJob("is an HDF5 file, not text");
    if (bytes.size() > limitMib << 20) failJob("is over the limit of " + std::to_string(limitMib) + " MiB");
  }
  return bytes;
}

std::string decodeText(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) failJob("is UTF-16; save the file as UTF-8");
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text(bytes);
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1))
    text[at] = text[at + 1] == '\n' ? ' ' : '\n';
  const std::size_t zero = text.find('\0');
  if (zero == std::string::npos) return text;
  failJob("line " + std::to_string(std::ranges::count(text.substr(0, zero), '\n') + 1) +
          ": has a zero byte, so it is not UTF-8; save the file as UTF-8");
}

}  // namespace tpczip::config
