#pragma once

#include <map>
#include <memory>
#include <string>

#include "layout/stored_frame.hpp"
#include "layout/unmoved_values.hpp"

namespace tpczip::detail {

namespace ctf {
class FramesInRest;
}

/// An open input, which a FileReader shares with the FileWriters that carry parts of it along.
struct ReaderState {
  ReaderState(const std::filesystem::path& path, IoOptions options)
      : context(path, std::move(options)),
        file(within(context.path(), [&] { return openHdf5File(path); })),
        root(within(context.path(), [&] { return Root(file, context); })) {}

  /// Opens a frame as a `Stored`, and calls `work` with it. Errors name the file and the frame.
  template <class Stored, class Work>
  decltype(auto) withFrame(const std::string& name, const Work& work) {
    const QuietHdf5 quiet;
    if (root.kind != (std::is_same_v<Stored, StoredClusterFrame> ? FileKind::clusters : FileKind::compressed)) {
      failFile(printable(context.path()) + (root.kind == FileKind::clusters
                                                ? ": is a cluster file, not a compressed file"
                                                : ": is a compressed file, not a cluster file"));
    }
    return within(context.path() + ": frame " + name, [&] { return work(*open<Stored>(name)); });
  }

  /// Opening a small frame costs a good part of coding it. While the result lives, `withFrame` takes the frame as it
  /// is open. Null for a frame that would hold other files open.
  std::shared_ptr<StoredFrame> keepOpen(const std::string& name);

  /// Like `withFrame`, once it has checked what the frame and the root carry.
  template <class Stored, class Work>
  auto withCheckedFrame(const std::string& name, const Work& work) {
    checkCarriedByRoot();
    checkCarried(name);
    return withFrame<Stored>(name, [&](Stored& frame) {
      frame.noteLosses("frame " + name, context);
      return work(frame);
    });
  }

  /// `later` is as for `readColumns`.
  template <class Stored, class Target>
  void read(const ExecSpace& exec, const std::string& name, Target& target, Unpacking* later = nullptr) {
    withCheckedFrame<Stored>(name, [&](Stored& frame) {
      if constexpr (std::is_same_v<Target, HostCompressedFrame>) {
        if (root.isInRest(name)) return readFromRest(exec, name, target);
      }
      frame.read(exec, target, context, later);
    });
  }

  template <class Work>
  decltype(auto) withAnyFrame(const std::string& name, const Work& work) {
    if (root.kind == FileKind::clusters) return withFrame<StoredClusterFrame>(name, work);
    return withFrame<StoredCompressedFrame>(name, work);
  }

  // The errors of these two name neither the file nor the frame.
  Group openFrame(const std::string& name);
  ctf::FramesInRest& framesInRest();

  /// Each throws unless what a frame or the root carries matches its checksum. That is worked out once.
  void checkCarried(const std::string& frame);
  void checkCarriedByRoot();
  /// Throws unless the user's own columns of a frame can be read.
  void checkOwnColumns(const std::string& frame);
  /// Each names a dataset or attribute that is copied as it is, although it has an entry for each of a frame's
  /// `clusters`. In the root that may also be one for each cluster of the file. The root is searched once.
  std::optional<std::string> valuesPerClusterIn(StoredFrame& frame, std::uint64_t clusters) const;
  std::optional<std::string> valuesPerClusterInRoot(std::uint64_t clusters);
  /// Of a frame, or without one of the root, for comparing with another file's.
  Inventory inventory(const std::optional<std::string>& frame);

  IoContext context;
  Handle file;
  Root root;
  // For a salvage.
  bool dropsCtfRest = false;     ///< Outputs do not get the bytes round the payloads of a CTF file.
  bool dropsCtfRecipes = false;  ///< Nor the recipes and their dictionary.

 private:
  /// The file's kind decides the type.
  template <class Stored>
  std::shared_ptr<Stored> open(const std::string& name) {
    std::erase_if(openFrames_, [](const auto& entry) { return entry.second.expired(); });
    if (const auto kept = openFrames_.find(name); kept != openFrames_.end())
      return std::static_pointer_cast<Stored>(kept->second.lock());
    auto frame = root.isInRest(name) ? std::static_pointer_cast<Stored>(openInRest(name))
                                     : std::make_shared<Stored>(root.openFrame(name));
    openFrames_.emplace(name, frame);
    if (root.kind == FileKind::compressed) lastCompressed_ = frame;
    return frame;
  }
  std::shared_ptr<StoredFrame> openInRest(const std::string& name);
  void readFromRest(const ExecSpace& exec, const std::string& name, HostCompressedFrame& columns);
  std::uint64_t countClusters();

  std::shared_ptr<ctf::FramesInRest> framesInRest_;
  std::map<std::string, std::weak_ptr<StoredFrame>> openFrames_;
  /// It stays open, since reading a frame takes several calls, and each would parse its thirty attributes.
  std::shared_ptr<StoredFrame> lastCompressed_;
  std::optional<UnmovedValues> unmovedInRoot_;
  std::optional<std::string> perClusterOfFile_;
  std::set<std::string> checkedFrames_;
  bool rootIsChecked_ = false;
};

}  // namespace tpczip::detail
