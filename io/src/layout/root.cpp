#include "layout/root.hpp"

#include <algorithm>

#include "ctf/ctf_file.hpp"
#include "hdf5/losses.hpp"
#include "tpczip/internal/counting_words.hpp"
#include "tpczip/internal/frame_visit.hpp"
#include "tpczip/internal/natural_order.hpp"

namespace tpczip::detail {
namespace {

constexpr std::int32_t kFormatVersion = 1;
/// Only for those archives of CTF files that a reader of version 1 would misread.
constexpr std::int32_t kVersionWithCtfEntries = 2;
constexpr const char* kCtfEntries = "ctfEntries";
constexpr std::string_view kWriterPrefix = "tpczip ";

std::string formatName(FileKind kind) { return kind == FileKind::clusters ? "tpczip.clusters" : "tpczip.compressed"; }

std::optional<FileKind> statedKind(Attributes& attributes) {
  if (!attributes.has("format")) return std::nullopt;
  const std::string format = attributes.text("format");
  for (const FileKind kind : {FileKind::clusters, FileKind::compressed}) {
    if (equalIgnoringCase(format, formatName(kind))) return kind;
  }
  failFile("format: is \"" + printable(format.substr(0, 60)) + "\", expected tpczip.clusters or tpczip.compressed");
}

/// Gives the number of entries, for an archive of version 2.
std::optional<std::uint64_t> checkVersion(Attributes& attributes, std::optional<FileKind> kind) {
  if (!attributes.has("version")) return std::nullopt;
  const auto version = attributes.whole<std::uint64_t>("version", 1);
  if (version <= kFormatVersion) return std::nullopt;
  if (version == kVersionWithCtfEntries && kind == FileKind::compressed && attributes.has(kCtfEntries))
    return attributes.whole<std::uint64_t>(kCtfEntries, 0, ctf::kMostEntries);
  throw Error(ErrorKind::tooNew, "version: " + std::to_string(version) +
                                     " is too new for this release, which reads versions up to " +
                                     std::to_string(kFormatVersion) + ", and archives of CTF files up to " +
                                     std::to_string(kVersionWithCtfEntries));
}

/// Attributes of these names in another program's file are the user's, and are carried along like any other.
void readWriterRecord(hid_t object, Attributes& attributes, Root& root) {
  if (!attributes.isText("writerVersion") || !Attributes(object).text("writerVersion").starts_with(kWriterPrefix))
    return;
  if (attributes.has("missingFrames")) root.missingFrames = attributes.texts("missingFrames");
  root.writerVersion = attributes.text("writerVersion");
  if (!attributes.has("sourceHash")) return;
  root.source = {attributes.whole<std::uint64_t>("sourceSize"),
                 attributes.whole<std::int64_t>("sourceTime"),
                 attributes.whole<std::uint64_t>("sourceHash"),
                 attributes.text("sourceSettings"),
                 attributes.has("sourceLinks") ? attributes.text("sourceLinks") : "",
                 attributes.has("sourceStamp") ? attributes.text("sourceStamp") : ""};
}

/// A member that cannot be opened counts as a frame, so that it fails in its turn and is not passed over.
bool mayBeFrame(hid_t frames, const std::string& name) {
  try {
    const FrameVisit visit(name);
    return openMember(frames, name).isGroup();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Root::Root(hid_t file, IoContext& context) {
  Group group(Handle(H5Oopen(file, "/", H5P_DEFAULT), "cannot open"));
  Attributes attributes(group.handle);
  const std::optional<FileKind> stated = statedKind(attributes);
  ctfEntries = checkVersion(attributes, stated);
  readWriterRecord(group.handle, attributes, *this);
  std::optional<Group> all = group.findGroup("frames");
  if (all) {
    for (const std::string& name : all->members.all()) {
      if (mayBeFrame(all->handle, name)) {
        frames.push_back(name);
      } else {
        noteLostMember("frames/" + name, "", context);
      }
    }
    std::ranges::sort(frames, naturallyBefore);
    framesGroup = std::move(all->handle);
    noteLostAttributes(framesGroup, "frames", "", context);
  }
  for (std::uint64_t entry = 0; entry < ctfEntries.value_or(0); ++entry) {
    if (std::string name = ctf::frameOfEntry(entry); !hasFrame(name)) framesInRest.push_back(std::move(name));
  }
  const auto added = frames.insert(frames.end(), framesInRest.begin(), framesInRest.end());
  std::inplace_merge(frames.begin(), added, frames.end(), naturallyBefore);
  if (stated) {
    kind = *stated;
  } else if (!frames.empty()) {
    within("frame " + frames.front(), [&] {
      Group first = openFrame(frames.front());
      if (!first.members.find("clusters") && Attributes(first.handle).has("digest")) kind = FileKind::compressed;
    });
  }
  try {
    carried = findCarried(group, attributes, kind);
  } catch (const Error& error) {
    // A salvage can do without it, and all other reads meet the error in their turn.
    carried.damage = error;
    if (kind == FileKind::compressed) group.members.find("inputAttributes");
  }
  otherAttributes = attributes.others();
  if (kind == FileKind::compressed) group.members.find("ctf");
  if (!all && (!stated || !group.members.others().empty())) {
    failFile("frames: the group is missing; a tpczip file keeps each frame under /frames/<name>");
  }
  noteLostMembers(group, "", "", context);
  if (kind == FileKind::compressed && !carried.damage) noteStrayAttributes(otherAttributes, "", context);
  noteLostComment(group.handle, "the root", "", context);
  noteLostOuterBytes(file, context);
  if (!missingFrames.empty()) context.warn("", "was salvaged, and lacks the frames " + joined(missingFrames));
}

bool Root::hasFrame(const std::string& name) const { return std::ranges::binary_search(frames, name, naturallyBefore); }

bool Root::isInRest(const std::string& name) const {
  return std::ranges::binary_search(framesInRest, name, naturallyBefore);
}

Group Root::openFrame(const std::string& name) const {
  if (!hasFrame(name)) throw Error(ErrorKind::badArgument, "there is no such frame");
  return Group(openMember(framesGroup, name));
}

void writeRootAttributes(hid_t root, FileKind kind, const std::optional<SourceRecord>& source) {
  writeText(root, "format", formatName(kind));
  writeNumber(root, "version", kFormatVersion);
  writeText(root, "writerVersion", std::string(kWriterPrefix) + TPCZIP_WRITER_VERSION);
  if (!source) return;
  writeNumber(root, "sourceSize", source->size);
  writeNumber(root, "sourceTime", source->time);
  writeNumber(root, "sourceHash", source->hash);
  writeText(root, "sourceSettings", source->settings);
  if (!source->links.empty()) writeText(root, "sourceLinks", source->links);
  if (!source->stamp.empty()) writeText(root, "sourceStamp", source->stamp);
}

void writeCtfEntries(hid_t root, std::uint64_t entries) {
  checked(H5Adelete(root, "version"), kCannotWrite);
  writeNumber(root, "version", kVersionWithCtfEntries);
  writeNumber(root, kCtfEntries, entries);
}

void noteLostMember(const std::string& name, const std::string& place, IoContext& context) {
  context.noteLoss(place, name +
                              " is not part of the format and would be lost: clusters/ keeps a dataset whose first "
                              "axis has an entry for each cluster, and extra/ all else");
}

void noteLostMembers(const Group& group, const std::string& prefix, const std::string& place, IoContext& context) {
  for (const std::string& name : group.members.others()) noteLostMember(prefix + name, place, context);
}

void noteLostAttributes(hid_t object, const std::string& name, const std::string& place, IoContext& context) {
  const Names attributes = within(name, [&] { return Names::ofAttributes(object); });
  within(name, [&] { noteLostComment(object, name, place, context); });
  if (attributes.all().empty()) return;

  context.noteLoss(place, "the attributes of " + name + " (" + joined(attributes.all()) +
                              ") would be lost: only those of the root, of a frame and under extra/ are kept");
}

void noteStrayAttributes(const std::vector<std::string>& names, const std::string& place, IoContext& context) {
  if (names.empty()) return;
  context.noteLoss(place, "the attributes " + joined(names) +
                              " would be lost: a compressed file keeps only those that it was written with, so add "
                              "them to the cluster file");
}

}  // namespace tpczip::detail
