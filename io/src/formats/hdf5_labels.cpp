// What a frame of an HDF5 file has of a CTF file's entry: the attributes and the triggers that `import` gives it.

#include <utility>

#include "formats/hdf5_source.hpp"
#include "hdf5/arrays.hpp"

namespace tpczip::detail {
namespace {

struct TriggerGroup {
  Group group;
  IoContext& context;

  static std::optional<TriggerGroup> of(std::optional<Handle> extra, IoContext& context) {
    if (!extra || !extra->isGroup()) return std::nullopt;
    std::optional<Group> group = Group(std::move(*extra)).findGroup("triggers");
    return group ? std::optional(TriggerGroup{std::move(*group), context}) : std::nullopt;
  }

  /// All columns have `count` entries, once that is known.
  template <class T>
  std::vector<T> column(const std::string& name) {
    return within("extra/triggers", [&] {
      const StoredColumn stored = within(name, [&] {
        std::optional<Handle> object = group.find(name);
        if (!object) failFile("the dataset is missing");
        return StoredColumn(std::move(*object), name);
      });
      if (count.value_or(stored.entries) != stored.entries) failFile("its columns differ in length");
      std::vector<T> values(count.emplace(stored.entries));
      readColumns({{stored, values.data()}}, context);
      return values;
    });
  }

  template <class T>
  ctf::Words words(const std::string& name) {
    const std::vector<T> values = column<T>(name);
    return {values.begin(), values.end()};
  }

  template <class T>
  Array array(const std::string& name) {
    const std::vector<T> values = column<T>(name);
    return Array::of(name, values.data(), values.size());
  }

  std::optional<std::uint64_t> count{};
};

/// Keeps O2's own steps, unless a user has written or changed the triggers that they stand for.
void takeTriggers(TriggerGroup& found, KnownLabels& labels) {
  constexpr std::uint32_t kCrossingLimit = 1 << 12;
  constexpr std::uint32_t kTypeLimit = 8;
  const ctf::Words orbits = found.words<std::uint32_t>("orbit");
  const ctf::Words crossings = found.words<std::uint16_t>("crossing");
  const ctf::Words types = found.words<std::uint8_t>("type");
  if (orbits.empty()) return;
  if (found.group.members.find("storedOrbitStep")) {
    labels.firstOrbitTrig = Attributes(found.group.handle).whole<std::uint32_t>("firstOrbitTrig");
    labels.triggers = {found.words<std::int32_t>("storedOrbitStep"), found.words<std::int16_t>("storedCrossing"),
                       found.words<std::uint8_t>("storedType")};
    const ctf::Triggers meant = ctf::triggersMeantBy(labels.triggers, labels.firstOrbitTrig);
    if (meant.orbit == orbits && std::ranges::equal(meant.crossing, crossings) && std::ranges::equal(meant.type, types))
      return;
  }
  if (std::ranges::max(crossings) >= kCrossingLimit || std::ranges::max(types) >= kTypeLimit)
    failFile("extra/triggers: O2 keeps only 12 bits of a crossing and 3 of a type, but there are larger ones");
  labels.firstOrbitTrig = orbits.front();
  labels.triggers = {ctf::Words{0}, {crossings.front()}, types};
  for (std::size_t at = 1; at < orbits.size(); ++at) {
    labels.triggers[0].push_back(orbits[at] - orbits[at - 1]);
    labels.triggers[1].push_back(crossings[at] - (orbits[at] == orbits[at - 1] ? crossings[at - 1] : 0));
  }
}

KnownLabels labelsIn(const Carried& carried) {
  KnownLabels labels;
  if (!carried.attributeOwner.isOpen()) return labels;
  Attributes attributes(carried.attributeOwner);
  const auto take = [&]<class T>(const char* name, std::optional<T>& label) {
    if (attributes.has(name)) label = attributes.whole<T>(name);
  };
  take("run", labels.run);
  take("firstTForbit", labels.firstOrbit);
  take("creationTime", labels.creationTime);
  take("tfCounter", labels.tfCounter);
  if (attributes.has("detectors")) labels.detectors = attributes.whole<std::uint32_t>("detectors");
  return labels;
}

}  // namespace

std::vector<Array> Hdf5Source::triggers(const std::string& frame) {
  return file().withAnyFrame(frame, [&](StoredFrame& stored) -> std::vector<Array> {
    std::optional<TriggerGroup> found = TriggerGroup::of(stored.carried(info_.kind).extra, file().context);
    if (!found) return {};
    return {found->array<std::uint32_t>("orbit"), found->array<std::uint16_t>("crossing"),
            found->array<std::uint8_t>("type")};
  });
}

KnownLabels Hdf5Source::knownLabelsOf(const std::string& frame) {
  file().checkCarried(frame);
  return file().withAnyFrame(frame, [&](StoredFrame& stored) {
    Carried carried = stored.carried(info_.kind);
    KnownLabels labels = labelsIn(carried);
    if (std::optional<TriggerGroup> found = TriggerGroup::of(std::move(carried.extra), file().context))
      takeTriggers(*found, labels);
    return labels;
  });
}

FrameOutline Hdf5Source::outlineOf(const std::string& frame) {
  const FrameHeader header = compressedInfo(frame).header;
  file().checkCarried(frame);
  return file().withAnyFrame(frame, [&](StoredFrame& stored) {
    const std::optional<std::uint32_t> orbit = labelsIn(stored.carried(info_.kind)).firstOrbit;
    if (header.settingsKnown || !orbit) failFile(kNotFromCtfFile);
    return FrameOutline{*orbit, header};
  });
}

}  // namespace tpczip::detail
