#include "flow/verifying/verifier.h"

#include "flow/settings.h"

namespace flowsign::core {

Result<std::unique_ptr<Verifier>> Verifier::create(const TrustList& trust,
                                                   const flowsign_verifier_settings& settings,
                                                   const FlowTuning& tuning) {
  if (auto valid = check_settings(settings); !valid) return valid.error();
  std::unique_ptr<Verifier> verifier(new Verifier(settings, tuning));
  if (auto trusted = verifier->set_trust(trust); !trusted) return trusted.error();
  return verifier;
}

Verifier::Verifier(const flowsign_verifier_settings& settings, const FlowTuning& tuning)
    : stream_(settings.stream),
      settings_(with_stream(settings, stream_)),
      screen_(keyring_, settings_),
      leaf_hasher_(*tuning.kernel, stream_, counters_),
      authenticator_(settings_, tuning, counters_),
      delivery_(settings_, counters_),
      judge_({settings_, *tuning.kernel, keyring_, screen_, leaf_hasher_, authenticator_, delivery_,
              health_, counters_}),
      splices_(screen_, leaf_hasher_, authenticator_, counters_),
      parallel_(settings_, screen_, leaf_hasher_, authenticator_, counters_) {}

void Verifier::push(std::span<const flowsign_datagram> datagrams, flowsign_time now) {
  const bool defer = settings_.defer_ns > 0 && can_use_splices(datagrams);
  if (defer || !backlog_.empty() || parallel_.worthwhile(datagrams, now.monotonic_ns)) {
    hold(datagrams, now);
  } else {
    judge_at_once(datagrams, now);
  }
  if (defer) deferred_until_ = std::min(deferred_until_, now.monotonic_ns + settings_.defer_ns);
  tick(now);
}

void Verifier::tick(flowsign_time now) {
  if (deferred_until_ <= now.monotonic_ns) deferred_until_ = kNever;
  if (deferred_until_ == kNever && !backlog_.empty()) release(now);
  delivery_.tick(now.monotonic_ns);
}

void Verifier::flush(flowsign_time now) {
  while (!backlog_.empty()) force_progress(now);
  delivery_.flush();
}

Result<> Verifier::set_trust(const TrustList& trust) {
  const Result<Senders> removed = keyring_.replace(trust, settings_);
  if (!removed) return removed.error();
  if (!removed->empty()) {
    parallel_.abandon_all();
    std::ranges::fill(backlog_.clearances(), Clearance{});
  }
  for (const auto& sender : *removed) authenticator_.cache().forget(*sender);
  delivery_.drop_if([this](const Verified& item) { return !keyring_.trusts(item.origin); });
  return {};
}

std::string Verifier::explain() const {
  return health_.explain(stream_, settings_.stored != 0 ? kNever : settings_.max_age_ns);
}

bool Verifier::can_use_splices(std::span<const flowsign_datagram> datagrams) const {
  if (settings_.direct != 0 || settings_.stored != 0) return false;
  return std::any_of(datagrams.begin(), datagrams.end(), [](const flowsign_datagram& datagram) {
    return claims_splicing({datagram.data, datagram.size});
  });
}

// Whatever one push brings shares a check, so a receiver that falls behind does less per block.
void Verifier::judge_at_once(std::span<const flowsign_datagram> datagrams, flowsign_time now) {
  while (!datagrams.empty()) {
    const auto part = datagrams.first(std::min(datagrams.size(), limits::kBacklogDatagrams));
    datagrams = datagrams.subspan(part.size());
    clearances_.clear();
    if (can_use_splices(part)) {
      clearances_.resize(part.size());
      splices_.clear(part, clearances_, now);
    }
    judge_.judge(part, clearances_, now);
  }
}

void Verifier::hold(std::span<const flowsign_datagram> datagrams, flowsign_time now) {
  for (const flowsign_datagram& datagram : datagrams) {
    bool added = backlog_.add(datagram);
    while (!added && !backlog_.empty()) {
      force_progress(now);
      added = backlog_.add(datagram);
    }
    if (added) {
      parallel_.consider(datagram, backlog_.end_number() - 1, now);
    } else {
      judge_.judge({&datagram, 1}, {}, now);  // larger than any datagram can be
    }
  }
  parallel_.submit();
}

void Verifier::release(flowsign_time now) {
  const size_t count = parallel_.collect(backlog_) - backlog_.first_number();
  const auto ready = backlog_.datagrams().first(count);
  const auto clearances = backlog_.clearances().first(count);
  if (can_use_splices(ready)) splices_.clear(ready, clearances, now);
  judge_.judge(ready, clearances, now);
  backlog_.drop_first(count);
}

void Verifier::force_progress(flowsign_time now) {
  deferred_until_ = kNever;
  parallel_.submit();
  const uint64_t first = backlog_.first_number();
  release(now);
  if (backlog_.first_number() == first) parallel_.hurry();
}

}  // namespace flowsign::core
