#include "hdf5/losses.hpp"

#include "hdf5/objects.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::detail {

std::string commentOf(hid_t object) {
  return textFrom([&](char* text, std::size_t size) { return H5Oget_comment(object, text, size); });
}

OuterBytes::OuterBytes(hid_t file, const std::string& path) {
  hsize_t userBlock = 0;
  checked(H5Pget_userblock(Handle(H5Fget_create_plist(file)), &userBlock));
  // Unlike H5Fget_eoa, this works with the driver of a nameless file too.
  const std::uint64_t end = userBlock + checked(H5Fget_file_image(file, nullptr, 0));
  const Descriptor bytes = Descriptor::openToRead(path);
  inUserBlock = !bytes.holdsOnlyZeros(0, userBlock);
  if (end < bytes.size() && !bytes.holdsOnlyZeros(end, bytes.size())) afterEnd = bytes.size() - end;
}

void noteLostOuterBytes(hid_t file, IoContext& context) {
  const OuterBytes outer(file, context.path());
  if (outer.inUserBlock) context.noteLoss("", "the HDF5 user block would be lost: put what it holds under extra/");
  if (outer.afterEnd == 0) return;
  context.noteLoss("", "the " + std::to_string(outer.afterEnd) +
                           " bytes after HDF5's end would be lost: put what they hold under extra/");
}

void noteLostComment(hid_t object, const std::string& name, const std::string& place, IoContext& context) {
  if (commentOf(object).empty()) return;
  context.noteLoss(place, "the HDF5 comment of " + name + " would be lost: make it an attribute under extra/");
}

void noteLostReferences(const std::string& name, const std::string& place, IoContext& context) {
  context.noteLoss(place, name + " holds references, which would be lost: store the paths of their targets instead");
}

}  // namespace tpczip::detail
