// A signature is period ‖ credential ‖ the base signature of the period's key.
#pragma once

#include <mutex>

#include "base/limits/keys.h"
#include "sig/forward/composition.h"

namespace flowsign::core {

size_t period_signature_size(const Composition& composition, uint32_t period);

[[nodiscard]] bool sign_in_period(const PeriodState& state, ByteView message,
                                  MutableBytes signature);

// Checks a period's credential once, and from then on only compares it. Safe on any thread.
class PeriodVerifier {
 public:
  PeriodVerifier(CompositionRef composition, const Digest& root)
      : composition_(std::move(composition)), root_(root) {}

  // The period of a valid signature.
  std::optional<uint32_t> verify(ByteView message, ByteView signature) const;

 private:
  struct Known {
    uint32_t period = 0;
    Bytes credential;
    PublicKeyRef key;
  };

  PublicKeyRef recall(uint32_t period, ByteView credential) const;
  PublicKeyRef check(uint32_t period, ByteView credential) const;
  void remember(Known known) const;

  CompositionRef composition_;
  Digest root_;
  mutable std::mutex mutex_;
  mutable std::array<Known, kRememberedPeriods> known_;
  mutable size_t oldest_ = 0;
};

}  // namespace flowsign::core
