#include "audit/copy_search.hpp"

#include "audit/copy_check.hpp"
#include "hdf5/losses.hpp"
#include "hdf5/tree_walk.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kMostNamedFindings = 50;
constexpr const char* kNotInOutput = "is not in the output";

/// HDF5 gives an error, and not "no", if a group on the way is missing.
bool hasLinkAt(hid_t home, const std::string& path) {
  return home != CopySearch::kNoHome && H5Lexists(home, path.c_str(), H5P_DEFAULT) > 0;
}

bool hasObjectAt(hid_t group, const std::string& path) {
  return H5Oexists_by_name(group, path.c_str(), H5P_DEFAULT) > 0;
}

/// A link in its place would leave the values somewhere else.
Handle openCopyAt(hid_t home, const std::string& path) {
  if (!hasLinkAt(home, path) || symbolicLink(home, path)) failFile(kNotInOutput);
  return openMember(home, path);
}

}  // namespace

void CopySearch::findAttributes(hid_t owner, const std::vector<std::string>& names, hid_t home,
                                const std::string& path) {
  const std::string ofOwner = path.empty() ? "" : " of " + path;
  for (const std::string& name : names) {
    check(("the attribute " + name).append(ofOwner), [&] {
      const Handle attribute(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
      checkTypeCanMove(Handle(H5Aget_type(attribute)));
      if (home == kNoHome || checked(H5Aexists(home, name.c_str())) == 0) failFile(kNotInOutput);
      checkCopyOfAttribute(attribute, Handle(H5Aopen(home, name.c_str(), H5P_DEFAULT)));
    });
  }
  check("the comment" + ofOwner, [&] {
    if (!commentOf(owner).empty()) failFile(kNotInOutput);
  });
}

void CopySearch::findObject(const Handle& object, hid_t home, const std::string& path) {
  const Handle copy = openCopyAt(home, path);
  if (H5Iget_type(copy) != H5Iget_type(object)) failFile("is another kind of object in the output");
  findAttributes(object, Names::ofAttributes(object).all(), copy, path);
  if (object.isDataset()) {
    checkTypeCanMove(Handle(H5Dget_type(object)));
    checkCopyOfDataset(object, copy, *context_);
  } else if (!object.isGroup()) {
    checkCopyOfType(object, copy);
  }
}

void CopySearch::findLink(const Link& link, const Handle& top, hid_t home, const std::string& path) {
  const std::string lost =
      path + " is a link to " + (link.file.empty() ? link.object : link.file) + ", which the output does not hold";
  if (!link.file.empty()) return miss(lost);
  check(path, [&] {
    const std::optional<Link> copy = hasLinkAt(home, path) ? symbolicLink(home, path) : std::nullopt;
    if (!copy || !copy->file.empty() || copy->object != link.object) failFile(kNotInOutput);
    if (!hasObjectAt(top, path.substr(path.find('/') + 1))) return;
    // Behind an external link, a path starts at the root of that other file.
    const bool startsElsewhere = link.object.starts_with('/') && fileNameOf(top) != fileNameOf(input_);
    if (startsElsewhere || !hasObjectAt(home, path)) miss(lost);
  });
}

void CopySearch::findTree(const Handle& top, hid_t home, const std::string& name) {
  // A group that is lost is named once, and not with each of its members.
  std::string lostGroup;
  const auto isBelowLost = [&](const std::string& path) { return !lostGroup.empty() && path.starts_with(lostGroup); };
  const auto visitObject = [&](const std::string& path, const Handle& object) {
    if (!isBelowLost(path) && !check(path, [&] { findObject(object, home, path); })) lostGroup = path + '/';
  };
  const auto visitLink = [&](const std::string& path, const Link& link) {
    if (!isBelowLost(path)) findLink(link, top, home, path);
  };
  const auto visitAlias = [&](const std::string& path, const std::string& first) {
    if (isBelowLost(path)) return;
    check(path, [&] {
      if (identityOf(openCopyAt(home, path)) != identityOf(openCopyAt(home, first)))
        failFile("is no longer a hard link to " + printable(first));
    });
  };
  try {
    walkTree(top, name, {visitObject, visitLink, visitAlias});
  } catch (const Error& error) {
    miss(error.what());
  }
}

void CopySearch::miss(const std::string& finding) {
  if (++nFindings_ <= kMostNamedFindings) findings_.append(findings_.empty() ? "" : "; ").append(printable(finding));
}

void CopySearch::close() const {
  if (nFindings_ > kMostNamedFindings)
    failFile(findings_ + "; and " + std::to_string(nFindings_ - kMostNamedFindings) + " more");
  if (nFindings_ != 0) failFile(findings_);
}

}  // namespace tpczip::detail
