#include "ctf/own_texts.hpp"

#include <sstream>

#include "ctf/object_reader.hpp"
#include "ctf/writing/root_writer.hpp"
#include "windows/window_forms.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr const char* kTextOfSource = "tpczip_source";
constexpr const char* kTextOfWindows = "tpczip_windows";
constexpr const char* kTextOfModel = "tpczip_track_model";

template <class Result, class Parse>
std::optional<Result> parseText(const RootFile& file, const char* name, const Parse& parse) {
  const Key* const key = file.find(name);
  if (key == nullptr) return std::nullopt;
  return within(name, [&]() -> Result {
    const std::vector<std::uint8_t> content = file.content(file.keyAt(key->offset));
    Cursor object = Cursor(content).object();
    skipBase(object);
    return parse(object.text());
  });
}

}  // namespace

bool isOwnText(const Key& key) {
  return key.name == kTextOfSource || key.name == kTextOfWindows || key.name == kTextOfModel;
}

void writeSourceRecord(RootWriter& file, const SourceRecord& source) {
  using std::to_string;
  file.addText(kTextOfSource, to_string(source.size) + " " + to_string(source.time) + " " + to_string(source.hash) +
                                  "\n" + source.settings + "\n" + source.stamp + "\n" + source.links + "\n");
}

std::optional<SourceRecord> readSourceRecord(const RootFile& file) {
  try {
    return parseText<SourceRecord>(file, kTextOfSource, [](const std::string& text) {
      std::istringstream lines(text);
      SourceRecord source;
      (lines >> source.size >> source.time >> source.hash).ignore();
      for (std::string* line : {&source.settings, &source.stamp, &source.links}) std::getline(lines, *line);
      if (!lines) failFile("is damaged");
      return source;
    });
  } catch (const Error&) {
    return std::nullopt;
  }
}

void writeWindows(RootWriter& file, std::span<const Window> windows) {
  std::string lines;
  for (const Window& window : windows) lines += std::to_string(window.first) + " " + std::to_string(window.last) + "\n";
  file.addText(kTextOfWindows, lines);
}

std::optional<std::vector<Window>> readWindows(const RootFile& file) {
  return parseText<std::vector<Window>>(file, kTextOfWindows, [](const std::string& text) {
    return text.empty() ? std::vector<Window>() : cleanList(windowsOfText(text));
  });
}

void writeVariant(RootWriter& file, O2Variant variant) {
  file.addText(kTextOfModel, std::to_string(trackModelOf(variant)));
}

std::optional<O2Variant> readVariant(const RootFile& file) {
  return parseText<O2Variant>(file, kTextOfModel, [](const std::string& text) {
    for (const O2Variant variant : {O2Variant::standard, O2Variant::angles2026, O2Variant::noClamps}) {
      if (text == std::to_string(trackModelOf(variant))) return variant;
    }
    throw Error(ErrorKind::tooNew, "names a track model that this release does not know");
  });
}

}  // namespace tpczip::detail::ctf
