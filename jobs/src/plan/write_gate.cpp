#include "plan/write_gate.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "plan/inputs.hpp"
#include "tpczip/error.hpp"

namespace tpczip::jobs {
namespace {

using config::Path;

[[noreturn]] void refuseWrite(const Path& path, const std::string& cause) {
  throw Error(ErrorKind::badArgument, path.string() + ": " + cause);
}

/// Of a name in a folder, whatever that leads to.
WriteGate::Identity identityOfEntry(const Path& path) {
  const Path entry = realEntry(path);
  Path folder = entry.parent_path();
  struct stat status = {};
  while (stat(folder.c_str(), &status) != 0 && folder.has_relative_path()) folder = folder.parent_path();
  return {status.st_dev, status.st_ino, entry.lexically_relative(folder)};
}

WriteGate::Identity identityOfFile(const Path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return identityOfEntry(realPath(path));
  return {status.st_dev, status.st_ino, {}};
}

void checkCanBeMade(const Path& path) {
  Path folder = realPath(path.parent_path());
  while (access(folder.c_str(), F_OK) != 0 && folder.has_relative_path()) folder = folder.parent_path();
  if (isFolder(folder) && access(folder.c_str(), W_OK | X_OK) == 0) return;
  throw Error(ErrorKind::io, path.string() + ": cannot be made: " + folder.string() + " is not a writable folder");
}

/// Null unless the file is a JSON object. It has the keys of the top level alone.
nlohmann::json outlineOfJson(const Path& path) {
  std::ifstream stream(path);
  if ((stream >> std::ws).peek() != '{') return nullptr;
  const auto isShallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 1; };
  nlohmann::json outline = nlohmann::json::parse(stream, isShallow, false, true);
  return outline.is_object() ? std::move(outline) : nlohmann::json();
}

}  // namespace

void WriteGate::addRead(const Path& path, const std::string& use) {
  if (path.empty()) return;
  for (const Identity& identity : {identityOfEntry(path), identityOfFile(path)}) read_.emplace(identity, use);
}

void WriteGate::addWritten(const Path& path, const std::string& use) {
  const Identity entry = identityOfEntry(path);
  for (const Identity& identity : {entry, identityOfFile(path)}) {
    if (const auto other = read_.find(identity); other != read_.end())
      refuseWrite(path, use + " would replace " + other->second);
  }
  // Two outputs that are hard links to one file do not collide: each is replaced by a rename.
  for (const Identity& identity : {entry, identityOfEntry(realPath(path))}) {
    const auto other = written_.find(identity);
    if (other == written_.end()) continue;
    if (!use.starts_with("the output")) refuseWrite(path, use + " would replace " + other->second);
    refuseWrite(path, use + " would collide with " + other->second + "; input_root keeps their folders apart");
  }
  if (isFolder(path) || !path.has_filename()) refuseWrite(path, "is a folder, so it cannot be " + use);
  written_.emplace(entry, use);
  if (isDryRun_ && !isStream(path)) checkCanBeMade(path);
}

void WriteGate::addOutput(const Path& path, const std::string& use) {
  addWritten(path, use);
  if (isStream(path)) refuseWrite(path, "an output must be a regular file");
}

void WriteGate::addReport(const Path& path) {
  if (isStream(path)) {
    const auto other = read_.find(identityOfFile(path));
    if (other != read_.end() && std::filesystem::is_regular_file(path))
      refuseWrite(path, "the report would go into " + other->second);
    return;
  }
  addWritten(path, "the report");
  std::error_code absent;
  if (std::filesystem::file_size(path, absent) == 0 || absent) return;
  const nlohmann::json outline = outlineOfJson(path);
  if (outline.contains("backend") && outline.contains("files_left")) return;
  refuseWrite(path, "exists and is not a report of tpczip, so the report will not replace it");
}

void checkMayReplace(const Path& output, FileFormat contents) {
  // In the order of FileFormat.
  constexpr std::array kNames{"a JSON file", "a cluster file",      "a compressed file", "another program's HDF5 file",
                              "a ROOT file", "one of O2's buffers", "a frame dump"};
  if (!std::filesystem::exists(output)) return;
  const FileFormat found = formatOf(output);
  if (found == contents || (found == FileFormat::unknown && outlineOfJson(output).is_null())) return;
  throw Error(ErrorKind::io, output.string() + ": is " + kNames.at(static_cast<std::size_t>(found)) +
                                 ", which is never replaced by " + kNames.at(static_cast<std::size_t>(contents)) +
                                 "; remove it, or choose another name");
}

bool isStream(const Path& path) {
  // /dev/stdout may lead to a regular file, which the shell has open.
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored) || path.parent_path() == "/dev" || path.parent_path() == "/dev/fd";
}

}  // namespace tpczip::jobs
