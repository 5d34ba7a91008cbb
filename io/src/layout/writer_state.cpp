#include "layout/writer_state.hpp"

#include <algorithm>
#include "ctf/archive.hpp"
#include "hdf5/losses.hpp"
#include "layout/own_column_writer.hpp"
#include "tpczip/internal/natural_order.hpp"

namespace tpczip::detail {

void WriterState::addFrame(const std::string& name, FileKind frameKind, const WrittenClusters& written,
                           const std::function<void(hid_t)>& fill) {
  step([&] {
    Handle group = within(context.path() + ": frame " + name, [&] {
      checkNewFrame(name, frameKind);
      Handle created = createGroup(frames, name);
      fill(created);
      return created;
    });
    if (origin && origin->root.hasFrame(name)) {
      origin->checkCarried(name);
      origin->withAnyFrame(name, [&](auto& frame) {
        carryOwnColumns(frame, written, "frame " + name, group, *this);
        if (!isPart) carry(frame.carried(origin->root.kind), group, "frame " + name);
      });
      if (kind == FileKind::compressed) ctf::Archive(*origin).carryFrame(name, *this);
      origin->context.settleLosses(kind == FileKind::compressed);
      ++framesOfOrigin;
    }
    within(context.path(), [&] {
      seal(group);
      group.close();
    });
  });
}

void WriterState::finishRoot(const std::optional<SourceRecord>& source) {
  if (isPart) origin.reset();
  step([&] {
    if (origin)
      missingFrames.insert(missingFrames.end(), origin->root.missingFrames.begin(), origin->root.missingFrames.end());
    std::ranges::sort(missingFrames, naturallyBefore);
    within(context.path(), [&] {
      if (extended.number() < 0) writeRootAttributes(file, kind, source);
      if (!missingFrames.empty()) writeTexts(file, "missingFrames", missingFrames);
    });
    if (origin) {
      origin->checkCarriedByRoot();
      within(origin->context.path(), [&] { carry(origin->root.carried, file, ""); });
      origin->context.settleLosses(kind == FileKind::compressed);
      if (kind == FileKind::compressed)
        ctf::Archive(*origin).carryRoot(*this, framesOfOrigin == origin->root.frames.size());
    }
    within(context.path(), [&] {
      if (ctfEntries) writeCtfEntries(file, *ctfEntries);
      seal(file);
      frames.close();
      file.close();
    });
  });
  isUsable = false;
}

Handle WriterState::openFrames() const {
  const std::optional<std::string> name = extended.number() < 0 ? std::nullopt : Names::ofMembers(file).find("frames");
  if (!name) return createGroup(file, "frames");
  if (symbolicLink(file, *name)) failFile("frames: is a link, so no frame can be added");
  return openMember(file, *name);
}

void WriterState::checkNewFrame(const std::string& name, FileKind frameKind) const {
  if (frameKind != kind) throw Error(ErrorKind::badArgument, "does not belong in this kind of file");
  if (name.empty() || name == "." || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw Error(ErrorKind::badArgument, "a frame's name must not be empty or \".\", or contain \"/\"");
  }
  if (checked(H5Lexists(frames, name.c_str(), H5P_DEFAULT), kCannotWrite) != 0) {
    throw Error(ErrorKind::badArgument, "the file has a frame of this name already");
  }
}

/// `target` has the format's own attributes already. One of the user's with such a name gives way.
void WriterState::carry(const Carried& carried, hid_t target, const std::string& place) {
  Handle holder;
  if (kind == FileKind::compressed && !carried.attributes.empty()) holder = createGroup(target, "inputAttributes");
  const hid_t owner = holder.isOpen() ? static_cast<hid_t>(holder) : target;
  for (const std::string& name : carried.attributes) {
    std::string newName = name;
    while (checked(H5Aexists(owner, newName.c_str()), kCannotWrite) != 0) newName.insert(0, "previous.");
    if (within(name, [&] { return copyAttribute(carried.attributeOwner, name, owner, newName); })) continue;
    noteLostReferences("the attribute " + name, place, origin->context);
  }
  if (holder.isOpen()) holder.close();
  if (carried.extra)
    copyTree(*carried.extra, target, "extra", origin->context, place, shared_, [this] { checkProgress(); });
}

}  // namespace tpczip::detail
