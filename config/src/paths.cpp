#include "paths.hpp"

#include <pwd.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "text.hpp"

namespace tpczip::config {
namespace {

/// Replaces ~ or ~user. As in a shell, the name of no user stays as it is.
std::string withHome(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t end = std::min(path.find('/'), path.size());
  const char* home = end == 1 ? std::getenv("HOME") : nullptr;
  if (home == nullptr || *home == '\0') {
    const passwd* user = end == 1 ? getpwuid(getuid()) : getpwnam(path.substr(1, end - 1).c_str());
    if (user == nullptr) return path;
    home = user->pw_dir;
  }
  return home + path.substr(end);
}

std::string withVariables(const std::string& path) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t start = 0; (start = path.find("${", done)) != std::string::npos;) {
    const std::size_t end = path.find('}', start);
    if (end == std::string::npos) failJob(inQuotes(path) + " has a ${ without a }");
    const std::string name = path.substr(start + 2, end - start - 2);
    const char* value = std::getenv(name.c_str());
    // An empty ${SCRATCH} would turn ${SCRATCH}/out into /out.
    if (value == nullptr || *value == '\0') {
      failJob("the environment variable " + inQuotes(name) + (value == nullptr ? " is not set" : " is empty"));
    }
    result.append(path, done, start - done).append(value);
    done = end + 1;
  }
  return result.append(path, done);
}

bool isUrl(const std::string& path) {
  const std::string lower = lowerCase(path);
  const std::size_t end = lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.");
  const bool hasScheme = end != std::string::npos && lower[0] >= 'a' && lower[0] <= 'z';
  return lower.starts_with("file:/") || (hasScheme && lower.compare(end, 3, "://") == 0);
}

}  // namespace

Path resolvePath(const std::string& typed, const Path& folder) {
  if (typed.empty()) failJob("a path cannot be empty");
  if (typed.size() >= PATH_MAX || typed.find('\0') != std::string::npos) failJob(inQuotes(typed) + " is not a path");
  const bool hasShorthand = typed.starts_with('~') || typed.find("${") != std::string::npos;
  std::error_code ignored;
  const bool isLiteral = !hasShorthand || std::filesystem::exists(folder / typed, ignored);
  const std::string path = isLiteral ? typed : withVariables(withHome(typed));
  if (path == "-") failJob("\"-\" is not a path, and no pipe can stand for this file; \"./-\" is a file of that name");
  if (isUrl(path)) failJob(inQuotes(path) + " is a URL, but tpczip takes only paths on a mounted file system");
  return folder / path;
}

}  // namespace tpczip::config
