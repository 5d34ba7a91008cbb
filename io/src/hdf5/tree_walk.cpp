#include "hdf5/tree_walk.hpp"

#include <map>

namespace tpczip::detail {
namespace {

constexpr int kDeepestTree = 64;

struct TreeWalk {
  const TreeVisitor& visitor;
  std::map<std::string, std::string> pathByIdentity;

  void visit(const Handle& object, const std::string& path, int depth) {
    const std::vector<std::string> members = within(path, [&]() -> std::vector<std::string> {
      if (depth > kDeepestTree) throw Error(ErrorKind::limit, "groups are nested over the limit of 64 deep");
      const auto [first, isNew] = pathByIdentity.emplace(identityOf(object), path);
      if (isNew && !visitor.enters(path, object)) return {};
      isNew ? visitor.object(path, object) : visitor.alias(path, first->second);
      if (!isNew || !object.isGroup()) return {};
      return Names::ofMembers(object).others();
    });
    for (const std::string& name : members) {
      const std::string below = path + '/' += name;
      const Handle member = within(below, [&] {
        const std::optional<Link> link = symbolicLink(object, name);
        if (link) visitor.link(below, *link);
        return link ? Handle() : openMember(object, name);
      });
      if (member.isOpen()) visit(member, below, depth + 1);
    }
  }
};

}  // namespace

void walkTree(const Handle& top, const std::string& path, const TreeVisitor& visitor) {
  TreeWalk{visitor, {}}.visit(top, path, 0);
}

}  // namespace tpczip::detail
