#include "layout/carried.hpp"

namespace tpczip::detail {
namespace {

constexpr const char* kCarriedChecksum = "carriedChecksum";

}  // namespace

Inventory Carried::inventory(Inventory::Purpose purpose, const IoContext& context) const {
  if (damage) throw Error(*damage);
  Inventory inventory(purpose, context);
  inventory.addAttributes(attributeOwner, attributes);
  if (extra) inventory.addTree(*extra, "extra");
  if (ownColumns && purpose == Inventory::Purpose::checksum) inventory.addTree(*ownColumns, "clusters");
  return inventory;
}

void Carried::check(const IoContext& context) const {
  if (damage) throw Error(*damage);
  if (!checksum || *checksum == inventory(Inventory::Purpose::checksum, context).checksum()) return;
  failFile(std::string(kCarriedChecksum) + ": does not match: " + (ownColumns ? "clusters/, " : "") +
           "extra/ or inputAttributes was changed or damaged");
}

void Carried::findOwnColumns(Group& frame) {
  ownColumns = within("clusters", [&] { return frame.find("clusters"); });
}

Carried findCarried(Group& group, Attributes& attributes, FileKind kind) {
  Carried carried;
  carried.extra = within("extra", [&] { return group.find("extra"); });
  if (kind == FileKind::clusters) {
    carried.attributeOwner = openMember(group.handle, ".");
    carried.attributes = attributes.others();
    return carried;
  }
  if (std::optional<Group> holder = group.findGroup("inputAttributes")) {
    carried.attributeOwner = std::move(holder->handle);
    carried.attributes =
        within("inputAttributes", [&] { return Names::ofAttributes(carried.attributeOwner).others(); });
  }
  if (attributes.has(kCarriedChecksum)) carried.checksum = attributes.whole<std::uint32_t>(kCarriedChecksum);
  return carried;
}

void sealCarried(hid_t group, const IoContext& context) {
  Group written(openMember(group, "."));
  Attributes attributes(group);
  Carried carried = findCarried(written, attributes, FileKind::compressed);
  carried.findOwnColumns(written);
  if (carried.checksum) checked(H5Adelete(group, kCarriedChecksum), kCannotWrite);
  writeNumber(group, kCarriedChecksum, carried.inventory(Inventory::Purpose::checksum, context).checksum());
}

}  // namespace tpczip::detail
