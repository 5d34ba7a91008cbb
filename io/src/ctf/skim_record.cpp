#include "ctf/skim_record.hpp"

#include <sstream>

#include "ctf/object_reader.hpp"
#include "ctf/writing/root_writer.hpp"

namespace tpczip::detail::ctf {

void writeSkimRecord(RootWriter& file, const SourceRecord& source, std::span<const Window> windows) {
  using std::to_string;
  file.addText(kRecordOfSkim, to_string(source.size) + " " + to_string(source.time) + " " + to_string(source.hash) +
                                  "\n" + source.settings + "\n" + source.stamp + "\n" + source.links + "\n");
  std::string lines;
  for (const Window& window : windows) lines += to_string(window.first) + " " + to_string(window.last) + "\n";
  file.addText(kWindowsOfSkim, lines);
}

std::optional<SourceRecord> readSkimRecord(const RootFile& file) {
  const Key* const key = file.find(kRecordOfSkim);
  if (key == nullptr) return std::nullopt;
  try {
    const std::vector<std::uint8_t> content = file.content(file.keyAt(key->offset));
    Cursor object = Cursor(content).object();
    skipBase(object);
    std::istringstream lines(object.text());
    SourceRecord source;
    (lines >> source.size >> source.time >> source.hash).ignore();
    for (std::string* line : {&source.settings, &source.stamp, &source.links}) std::getline(lines, *line);
    return lines ? std::optional(source) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The frames do not need it.
  }
}

}  // namespace tpczip::detail::ctf
