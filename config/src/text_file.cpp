#include "text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "text.hpp"

namespace tpczip::config {
namespace {

/// Null for UTF-8. Without a byte order mark the first character tells, since it is ASCII.
const char* wideEncodingOf(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0')) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0')) return "UTF-16BE";
  return nullptr;
}

std::string toUtf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) failJob("this system cannot read UTF-16; save it as UTF-8");
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t unwritten = text.size();
  iconv(converter, &from, &unread, &to, &unwritten);
  iconv_close(converter);
  text.resize(text.size() - unwritten);
  if (unread != 0) failJob("line " + std::to_string(std::ranges::count(text, '\n') + 1) + ": is not valid UTF-16");
  return text;
}

std::string withLineFeeds(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\r\n")) continue;
    result += text[i] == '\r' ? '\n' : text[i];
  }
  return result;
}

}  // namespace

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
  const char* wide = wideEncodingOf(bytes);
  std::string text = wide != nullptr ? withLineFeeds(toUtf8(std::string(bytes), wide)) : withLineFeeds(bytes);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace tpczip::config
