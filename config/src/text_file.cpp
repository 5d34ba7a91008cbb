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

std::string lineAt(std::string_view text, std::size_t at) {
  return "line " + std::to_string(std::ranges::count(text.substr(0, at), '\n') + 1);
}

/// iconv takes the byte order from the mark.
std::string fromUtf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) failJob("this system cannot read UTF-16; save it as UTF-8");
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t unwritten = text.size();
  iconv(converter, &from, &unread, &to, &unwritten);
  iconv_close(converter);
  text.resize(text.size() - unwritten);
  if (unread != 0) failJob(lineAt(text, text.size()) + ": is not valid UTF-16");
  return text;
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
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text(bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = fromUtf16(text);
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1))
    text[at] = text[at + 1] == '\n' ? ' ' : '\n';
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos)
    failJob(lineAt(text, zero) + ": has a zero byte, so it is not UTF-8; save the file as UTF-8");
  return text;
}

}  // namespace tpczip::config
