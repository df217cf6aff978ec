#include "sig/forward/period_signature.h"

#include "base/reader.h"
#include "sig/forward/statement.h"

namespace flowsign::core {

size_t period_signature_size(const Composition& composition, uint32_t period) {
  return sizeof period + composition.credential_size(period) + composition.base().signature_size();
}

bool sign_in_period(const PeriodState& state, ByteView message, MutableBytes signature) {
  const size_t head_size = sizeof state.period() + state.credential().size();
  if (signature.size() < head_size ||
      !state.signer().sign(Statement::of_message(state.period(), message).view(),
                           signature.subspan(head_size))) {
    return false;
  }
  Writer(signature).u32(state.period()).bytes(state.credential());
  return true;
}

std::optional<uint32_t> PeriodVerifier::verify(ByteView message, ByteView signature) const {
  Reader reader(signature);
  const uint32_t period = reader.u32();
  if (period >= composition_->periods()) return std::nullopt;
  const ByteView credential = reader.bytes(composition_->credential_size(period));
  const ByteView base_signature = reader.bytes(composition_->base().signature_size());
  if (!reader.finished()) return std::nullopt;

  const PublicKeyRef known = recall(period, credential);
  const PublicKeyRef key = known ? known : check(period, credential);
  const Statement statement = Statement::of_message(period, message);
  if (!key || !key->verify(statement.view(), base_signature, key->levels())) return std::nullopt;
  if (!known) remember({period, Bytes(credential.begin(), credential.end()), key});
  return period;
}

PublicKeyRef PeriodVerifier::recall(uint32_t period, ByteView credential) const {
  const std::scoped_lock lock(mutex_);
  for (const Known& known : known_) {
    if (known.period == period && same_bytes(known.credential, credential)) return known.key;
  }
  return nullptr;
}

PublicKeyRef PeriodVerifier::check(uint32_t period, ByteView credential) const {
  const auto claim = composition_->read(period, credential);
  return claim && claim->root == root_ ? composition_->base().open(claim->key) : nullptr;
}

void PeriodVerifier::remember(Known known) const {
  const std::scoped_lock lock(mutex_);
  known_[oldest_] = std::move(known);
  oldest_ = (oldest_ + 1) % known_.size();
}

}  // namespace flowsign::core
