#include "flow/verifying/splice_walker.h"

namespace flowsign::core {

void SpliceWalker::clear(std::span<const flowsign_datagram> datagrams,
                         std::span<Clearance> clearances, flowsign_time now) {
  list_newest_first(datagrams, now);
  current_ = spliced_to_ = {};
  Claim claim;
  for (const Entry& entry : entries_) {
    const flowsign_datagram& datagram = datagrams[entry.index];
    screen_.parse({datagram.data, datagram.size}, claim);
    clearances[entry.index] = visit(claim, now.monotonic_ns);
  }
}

SpliceWalker::Version SpliceWalker::version_of(const Claim& claim, uint32_t size) {
  return {claim.sender, claim.packet.log.id, claim.packet.log.number, size};
}

void SpliceWalker::list_newest_first(std::span<const flowsign_datagram> datagrams,
                                     flowsign_time now) {
  entries_.clear();
  Claim claim;
  for (uint32_t i = 0; i < datagrams.size(); ++i) {
    if (screen_.worth_checking({datagrams[i].data, datagrams[i].size}, claim, now) &&
        claim.spliced()) {
      entries_.push_back({version_of(claim, claim.packet.log.size), i});
    }
  }
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::tie(b.version, a.index) < std::tie(a.version, b.index);
  });
}

bool SpliceWalker::is_listed(const Version& version) const {
  const auto found =
      std::partition_point(entries_.begin(), entries_.end(),
                           [&](const Entry& entry) { return entry.version > version; });
  return found != entries_.end() && found->version == version;
}

Clearance SpliceWalker::visit(Claim& claim, Nanos now) {
  const Packet& packet = claim.packet;
  const Version version = version_of(claim, packet.log.size);
  const bool in_current = version == current_.version;
  // The cache will speak for the rest of a block whose own signature was checked.
  if (in_current && !current_.by_splice) return {};
  const bool in_reach = in_current || version == spliced_to_.version;
  if (!in_reach && !is_listed(version_of(claim, packet.log.splice))) return {};

  leaf_hasher_.hash(claim);
  const SplicedRoots roots = evaluate(packet.spliced_path(), claim.leaf, packet.path);
  if (in_reach) {
    const ProvenRoot proven = in_current ? current_ : spliced_to_;
    if (roots.root != proven.root) return {};
    if (proven.assurance.period.contains(claim.block().time)) {
      if (!in_current) step_back(claim, roots, proven.assurance, true);
      return {Clearance::Kind::kSplice, claim.sender, proven.assurance};
    }
  }

  if (const std::optional<Ruling> cached = authenticator_.consult_cache(claim)) {
    if (cached->verdict == FLOWSIGN_ACCEPTED) step_back(claim, roots, cached->assurance, false);
    return {};
  }
  const Clearance checked = authenticator_.check_early(claim, now);
  if (checked.kind == Clearance::Kind::kOwnSignature) {
    step_back(claim, roots, checked.assurance, false);
  }
  return checked;
}

void SpliceWalker::step_back(const Claim& claim, const SplicedRoots& roots,
                             const Assurance& assurance, bool by_splice) {
  current_ = {version_of(claim, claim.packet.log.size), roots.root, assurance, by_splice};
  spliced_to_ = {version_of(claim, claim.packet.log.splice), roots.splice_root, assurance, true};
  if (by_splice) ++counters_[FLOWSIGN_VERIFIER_BLOCKS_SPLICED];
}

}  // namespace flowsign::core
