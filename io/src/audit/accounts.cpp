#include "audit/accounts.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "audit/copy_check.hpp"
#include "audit/copy_search.hpp"
#include "audit/own_column_search.hpp"
#include "ctf/archive.hpp"
#include "hdf5/losses.hpp"

namespace tpczip::detail {
namespace {

/// Whether `rounded` gives all the digits with which `value` was written, as the float nearest to 5.00668 does.
bool keepsDigitsOf(long double value, float rounded) {
  for (int digits = 1; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
    std::array<char, 32> text = {};
    const char* const end =
        std::to_chars(text.data(), text.data() + text.size(), double{rounded}, std::chars_format::general, digits).ptr;
    double again = 0;
    std::from_chars(text.data(), end, again);
    if (again == value) return true;
  }
  return false;
}

/// The walk over the root or one frame. It has names of its own, and so sees what it has not yet accounted for.
class GroupAccount {
 public:
  GroupAccount(ReaderState& input, hid_t group, hid_t home)
      : input_(input),
        group_(openMember(group, ".")),
        home_(openMember(home, ".")),
        search_(input.file, input.context) {}

  /// `others` are the attributes that the reader did not take as the format's.
  void findAttributes(const std::vector<std::string>& others) {
    if (input_.root.kind == FileKind::compressed)
      return search_.findAttributes(group_.handle, others, home_.handle, "");
    const std::optional<Group> holder = home_.findGroup("inputAttributes");
    search_.findAttributes(group_.handle, others, holder ? hid_t{holder->handle} : CopySearch::kNoHome, "");
  }

  void findOuterBytes() {
    const OuterBytes outer(input_.file, input_.context.path());
    if (outer.inUserBlock) search_.miss("the HDF5 user block: is not in the output");
    if (outer.afterEnd != 0)
      search_.miss("the " + std::to_string(outer.afterEnd) + " bytes after HDF5's end: are not in the output");
  }

  /// The frames themselves have accounts of their own.
  void findGroupOfFrames(const Root& output) {
    const auto isKept = [&](const std::string& name) { return std::ranges::count(output.missingFrames, name) != 0; };
    if (!std::ranges::all_of(input_.root.missingFrames, isKept))
      search_.miss("the attribute missingFrames: has another value in the output");
    const std::optional<Group> frames = group_.findGroup("frames");
    if (!frames) return;
    missAttributesOf(frames->handle, "frames");
    for (const std::string& name : frames->members.all()) {
      if (!input_.root.hasFrame(name)) missMember("frames/" + name);
    }
  }

  void findColumns(const StoredClusterFrame& frame) {
    findConditions();
    for (const std::string name : {"clusters", "tracks", "hits"}) {
      std::optional<Group> part = group_.findGroup(name);
      if (!part) continue;
      missAttributesOf(part->handle, name);
      takeColumns(frame, *part, name + '/');
      for (const std::string& other : part->members.others()) {
        const std::string path = name + '/' += other;
        if (std::ranges::count(frame.ownColumns().members, path, &OwnMember::path) == 0) missMember(path);
      }
    }
  }

  void findOwnColumnsOf(StoredClusterFrame& frame, const std::string& name, ReaderState& output) {
    for (const std::string& path : frame.ownColumns().misfits) missMember(path);
    findOwnColumns(frame, name, input_, output, search_);
  }

  /// They keep their order, so `close` finds them as it does any other member.
  static void findOwnColumnsOf(StoredCompressedFrame& /*frame*/, const std::string& /*name*/, ReaderState& /*output*/) {
  }

  void findColumns(const StoredCompressedFrame& frame) { takeColumns(frame, group_, ""); }

  /// A repack may shorten it. The check of the restoration holds the output to what its recipe promises.
  void findRecipe(const std::string& frame, ReaderState& output) {
    if (input_.root.kind != FileKind::compressed) return;
    const std::optional<ctf::Words> before = ctf::Archive(input_).recipe(frame);
    const std::optional<ctf::Words> after = ctf::Archive(output).recipe(frame);
    if (!before || !after || !ctf::promiseSamePayloads(*before, *after)) return;
    if (const std::optional<Handle> recipe = group_.find("ctf")) missAttributesOf(*recipe, "ctf");
  }

  /// Looks for all members that are left, and gives the verdict.
  void close() {
    search_.check("extra", [&] {
      if (const std::optional<Handle> extra = group_.find("extra")) search_.findTree(*extra, home_.handle, "extra");
    });
    for (const std::string& name : group_.members.others()) {
      // What has the name of a cluster file's member in a compressed file is not that member.
      if (input_.root.kind == FileKind::clusters || std::ranges::count(home_.members.all(), name) == 0) {
        missMember(name);
      } else {
        search_.check(name, [&] { search_.findTree(openMember(group_.handle, name), home_.handle, name); });
      }
    }
    search_.close();
  }

 private:
  void missMember(const std::string& path) { search_.miss(path + " is not part of the format, and not in the output"); }

  void missAttributesOf(hid_t object, const std::string& path) {
    search_.check(
        path, [&] { search_.findAttributes(object, Names::ofAttributes(object).all(), CopySearch::kNoHome, path); });
  }

  void findConditions() {
    Attributes before(group_.handle);
    Attributes after(home_.handle);
    if (!keepsDigitsOf(before.number("solenoidBz"), after.real("solenoidBz")))
      search_.miss("the attribute solenoidBz: has digits that the output, which holds it as an f32, lacks");
    if (before.number("maxTimeBin") != after.number("maxTimeBin"))
      search_.miss("the attribute maxTimeBin: has another value in the output");
  }

  /// The output has the numbers of the format's columns, and nothing else of them.
  void takeColumns(const StoredFrame& frame, Group& parent, const std::string& prefix) {
    for (const DatasetInfo& column : frame.datasets()) {
      if (!column.name.starts_with(prefix)) continue;
      parent.members.find(column.name.substr(prefix.size()));
      const hid_t dataset = frame.find(column.name)->dataset;
      missAttributesOf(dataset, column.name);
      search_.check(column.name, [&] {
        const Handle type(H5Dget_type(dataset));
        checkTypeCanMove(type);
        if (checked(H5Tget_class(type)) == H5T_ENUM && !isBoolean(type))
          failFile("has names for its values, which are not in the output");
      });
    }
  }

  /// As h5py stores one.
  static bool isBoolean(hid_t enumeration) {
    return checked(H5Tget_nmembers(enumeration)) == 2 && H5Tget_member_index(enumeration, "FALSE") >= 0 &&
           H5Tget_member_index(enumeration, "TRUE") >= 0;
  }

  ReaderState& input_;
  Group group_;
  Group home_;
  CopySearch search_;
};

}  // namespace

void accountForRoot(ReaderState& input, ReaderState& output) {
  const QuietHdf5 quiet;
  within(input.context.path(), [&] {
    GroupAccount account(input, input.file, output.file);
    account.findOuterBytes();
    account.findAttributes(input.root.otherAttributes);
    account.findGroupOfFrames(output.root);
    account.close();
  });
}

void accountForFrame(ReaderState& input, ReaderState& output, const std::string& frame) {
  input.withAnyFrame(frame, [&](auto& stored) {
    GroupAccount account(input, stored.group(), output.openFrame(frame).handle);
    account.findAttributes(stored.otherAttributes(input.root.kind));
    account.findColumns(stored);
    account.findOwnColumnsOf(stored, frame, output);
    account.findRecipe(frame, output);
    account.close();
  });
}

}  // namespace tpczip::detail
