#include "ranks/node_share.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "ranks/message_bodies.hpp"

namespace tpczip::jobs {
namespace {

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

NodeShare shareNode(Ranks& ranks, std::optional<unsigned> chosenThreads) {
  const Cpus allowed = allowedCpus();
  const std::string host = hostName() + "\n";
  std::string place = host;
  for (const int cpu : allowed) place += std::to_string(cpu) + " ";
  const std::vector<std::string> places = ranks.gather(place);
  const auto onNode = std::ranges::count_if(places, [&](const std::string& other) { return other.starts_with(host); });
  const auto sharing = static_cast<unsigned>(std::ranges::count(places, place));
  const auto before = static_cast<unsigned>(std::count(places.begin(), places.begin() + ranks.rank(), place));

  if (!chosenThreads) chosenThreads = threadsInEnvironment();
  NodeShare share{.cpus = partOf(allowed, before, sharing, chosenThreads.value_or(1)),
                  .ranksOnNode = static_cast<unsigned>(onNode)};
  unsigned fair = allowed.size() < sharing ? 1 : static_cast<unsigned>(share.cpus.size());
  if (const auto quota = cpuQuota()) fair = std::clamp(*quota / share.ranksOnNode, 1U, fair);
  share.threads = std::min(chosenThreads.value_or(fair), threadLimit());
  return share;
}

std::vector<RankDevice> shareGpus(Ranks& ranks, RankDevice own) {
  own.host = hostName();
  std::vector<RankDevice> devices;
  for (const std::string& packed : ranks.gather(pack(own))) devices.push_back(unpack<RankDevice>(packed));
  // The last rank to start on a card has seen what the others took of it by starting.
  struct Card {
    unsigned ranks = 0;
    std::uint64_t freeBytes = std::numeric_limits<std::uint64_t>::max();
  };
  std::map<std::pair<std::string, std::string>, Card> cards;
  for (const RankDevice& device : devices) {
    if (!device.gpu) continue;
    Card& card = cards[{device.host, device.gpu->id}];
    card = {card.ranks + 1, std::min(card.freeBytes, device.gpu->freeBytes)};
  }
  for (RankDevice& device : devices) {
    if (!device.gpu) continue;
    const Card& card = cards[{device.host, device.gpu->id}];
    device.memory = withinGpu(device.memory, card.freeBytes, card.ranks);
  }
  return devices;
}

}  // namespace tpczip::jobs
