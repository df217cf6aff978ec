// Which signatures count, for the queues and for proofs.
#pragma once

#include "base/result.h"
#include "sig/trust.h"

namespace flowsign::core {

// A trusted key, with every line that names it.
struct TrustedSigner {
  PublicKeyRef key;
  TrustList lines;

  bool allows(std::string_view stream, Nanos time) const;
};

std::vector<TrustedSigner> group_by_key(const TrustList& trust);

// Whether a signature of this key period may speak for something dated `time`. It holds for what
// a splice proves too: otherwise a thief of today's key could invent yesterday's messages.
inline bool speaks_for(const KeyPeriod& period, Nanos time, Nanos compromised_at) {
  return period.contains(time) && period.end <= compromised_at;
}

Result<> check_queue_stream(const char* stream);

}  // namespace flowsign::core
