#include "hdf5/virtual_sources.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "hdf5/objects.hpp"
#include "tpczip/descriptor.hpp"

namespace tpczip::detail {
namespace {

using SourcePath = std::filesystem::path;

/// All of a dataspace, selected as a block: HDF5 does not clip what it combines with its own "all".
Handle wholeBlock(const Extents& extents) {
  Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  const Extents origin(extents.size());
  if (!extents.empty())
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, origin.data(), nullptr, extents.data(), nullptr));
  return space;
}

/// A selection of evenly spaced blocks, which alone can be unlimited.
struct Hyperslab {
  Extents start, stride, count, block;

  /// Nothing unless the selection is unlimited.
  static std::optional<Hyperslab> ofUnlimited(hid_t space) {
    if (checked(H5Sget_select_type(space)) != H5S_SEL_HYPERSLABS || checked(H5Sis_regular_hyperslab(space)) == 0)
      return std::nullopt;
    const Extents zeros(extentsOf(space).size());
    Hyperslab slab{zeros, zeros, zeros, zeros};
    checked(
        H5Sget_regular_hyperslab(space, slab.start.data(), slab.stride.data(), slab.count.data(), slab.block.data()));
    return slab.axis() < zeros.size() ? std::optional(slab) : std::nullopt;
  }

  [[nodiscard]] std::size_t axis() const {
    std::size_t axis = 0;
    while (axis < count.size() && count[axis] != H5S_UNLIMITED && block[axis] != H5S_UNLIMITED) ++axis;
    return axis;
  }

  [[nodiscard]] Hyperslab onlyBlock(hsize_t index) const {
    Hyperslab one = *this;
    one.start[axis()] += index * stride[axis()];
    one.count[axis()] = 1;
    return one;
  }

  /// The part that lies within `extents`.
  [[nodiscard]] Handle clippedTo(const Extents& extents) const {
    Handle space = wholeBlock(extents);
    if (extents.size() != start.size()) failFile("has another rank than its mapping");
    Hyperslab finite = *this;
    for (std::size_t at = 0; at < extents.size(); ++at) {
      const hsize_t left = extents[at] - std::min(extents[at], start[at]);
      if (count[at] == H5S_UNLIMITED) finite.count[at] = (left + stride[at] - 1) / stride[at];
      if (block[at] == H5S_UNLIMITED) finite.block[at] = left;
    }
    checked(H5Sselect_hyperslab(space, H5S_SELECT_AND, start.data(), stride.data(), finite.count.data(),
                                finite.block.data()));
    return space;
  }
};

std::uint64_t selectedEntries(hid_t space) { return checked(H5Sget_select_npoints(space)); }

/// How many entries a source can give to a mapping that selects `selection` of it.
std::uint64_t entriesGiven(hid_t source, hid_t selection) {
  const Handle space(H5Dget_space(source));
  if (checked(H5Sget_select_type(selection)) == H5S_SEL_ALL) return entriesOf(space);
  const Extents extents = extentsOf(space);
  if (const auto slab = Hyperslab::ofUnlimited(selection)) return selectedEntries(slab->clippedTo(extents));
  if (selectedEntries(selection) == 0 || extentsOf(selection).size() != extents.size()) return 0;
  Extents first(extents.size());
  Extents last(extents.size());
  checked(H5Sget_select_bounds(selection, first.data(), last.data()));
  return std::ranges::equal(last, extents, std::less{}) ? selectedEntries(selection) : 0;
}

/// In the name of a source, %b stands for a block's number and %% for a percent sign.
std::string withBlockNumber(const std::string& pattern, hsize_t block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool isEscape = pattern[at] == '%';
    if (isEscape) ++at;
    name += isEscape && pattern[at] == 'b' ? std::to_string(block) : pattern.substr(at, 1);
  }
  return name;
}

class SourceWalk {
 public:
  SourceWalk(hid_t dataset, const std::function<void(Handle)>& visit)
      : dataset_(dataset),
        visit_(visit),
        extents_(extentsOf(Handle(H5Dget_space(dataset)))),
        uncovered_(wholeBlock(extents_)) {}

  void follow(hid_t properties, std::size_t index) {
    const std::string file =
        textFrom([&](char* text, std::size_t size) { return H5Pget_virtual_filename(properties, index, text, size); });
    const std::string object =
        textFrom([&](char* text, std::size_t size) { return H5Pget_virtual_dsetname(properties, index, text, size); });
    const Handle target(H5Pget_virtual_vspace(properties, index));
    const Handle selection(H5Pget_virtual_srcspace(properties, index));
    const std::optional<Hyperslab> slab = Hyperslab::ofUnlimited(target);
    if (!slab) return take(withBlockNumber(file, 0), withBlockNumber(object, 0), selection, target);
    if (withBlockNumber(file + object, 0) == withBlockNumber(file + object, 1)) {
      return take(withBlockNumber(file, 0), withBlockNumber(object, 0), selection, slab->clippedTo(extents_));
    }
    for (hsize_t block = 0;; ++block) {
      const Handle part = slab->onlyBlock(block).clippedTo(extents_);
      // HDF5 ends the dataset at the first source that it fails to open, for whatever cause.
      if (selectedEntries(part) == 0 && !open(withBlockNumber(file, block), withBlockNumber(object, block))) return;
      if (selectedEntries(part) == 0)
        failFile("is virtual, and HDF5 left out its source " + printable(withBlockNumber(file, block)));
      take(withBlockNumber(file, block), withBlockNumber(object, block), selection, part);
    }
  }

  [[nodiscard]] std::uint64_t uncoveredEntries() const { return selectedEntries(uncovered_); }

 private:
  /// In HDF5's order.
  [[nodiscard]] std::vector<SourcePath> placesOf(SourcePath file) const {
    std::vector<SourcePath> places;
    if (file.is_absolute()) places.push_back(std::exchange(file, file.filename()));
    const char* const variable = std::getenv("HDF5_VDS_PREFIX");
    std::istringstream list(variable != nullptr ? variable : "");
    for (std::string folder; std::getline(list, folder, ':');) {
      if (!folder.empty()) places.push_back(folder / file);
    }
    const Handle access(H5Dget_access_plist(dataset_));
    const std::string prefix =
        textFrom([&](char* text, std::size_t size) { return H5Pget_virtual_prefix(access, text, size); });
    if (!prefix.empty()) places.push_back(prefix / file);
    const SourcePath own = fileNameOf(dataset_);
    places.insert(places.end(), {own.parent_path() / file, file, withoutLinks(own).parent_path() / file});
    return places;
  }

  [[nodiscard]] std::optional<Handle> open(const std::string& file, const SourcePath& object) const {
    Handle found(H5Iget_file_id(dataset_));
    return within("is virtual, and its source " + object.string() + " in " + file, [&]() -> std::optional<Handle> {
      if (file != ".") {
        const std::vector<SourcePath> places = placesOf(file);
        std::error_code ignored;
        const auto place =
            std::ranges::find_if(places, [&](const SourcePath& path) { return is_regular_file(path, ignored); });
        if (place == places.end()) return std::nullopt;
        Descriptor::openToRead(*place);
        found = Handle(H5Fopen(place->c_str(), H5F_ACC_RDONLY, Handle(H5Fget_access_plist(found))), "cannot open");
      }
      for (const SourcePath& name : object.relative_path()) {
        if (name.empty() || name == ".") continue;
        if (checked(H5Lexists(found, name.c_str(), H5P_DEFAULT)) == 0) return std::nullopt;
        found = openMember(found, name);
      }
      if (!found.isDataset()) failFile("is not a dataset");
      return std::move(found);
    });
  }

  void take(const std::string& file, const std::string& object, hid_t selection, hid_t target) {
    const std::string start = "is virtual, and its source " + printable(object + " in " + file);
    std::optional<Handle> source = open(file, object);
    if (!source) failFile(start + " cannot be opened");
    within(start, [&] {
      if (entriesGiven(*source, selection) < selectedEntries(target)) failFile("is shorter than its mapping");
      visit_(std::move(*source));
    });
    if (selectedEntries(target) == 0 || uncoveredEntries() == 0) return;
    const bool coversAll = checked(H5Sget_select_type(target)) == H5S_SEL_ALL;
    checked(coversAll ? H5Sselect_none(uncovered_) : H5Smodify_select(uncovered_, H5S_SELECT_NOTB, target));
  }

  hid_t dataset_;
  const std::function<void(Handle)>& visit_;
  Extents extents_;
  Handle uncovered_;
};

}  // namespace

void forEachVirtualSource(hid_t dataset, hid_t properties, const std::function<void(Handle)>& visit) {
  std::size_t mappings = 0;
  checked(H5Pget_virtual_count(properties, &mappings));
  SourceWalk walk(dataset, visit);
  for (std::size_t index = 0; index < mappings; ++index) walk.follow(properties, index);
  if (const std::uint64_t entries = walk.uncoveredEntries(); entries != 0) {
    failFile("is virtual, and " + std::to_string(entries) + " of its entries have no source");
  }
}

}  // namespace tpczip::detail
