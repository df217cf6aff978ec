#include "base/secret.h"

#include <sodium.h>

#include <algorithm>
#include <stdexcept>

namespace flowsign::core {

void require_sodium() {
  static const bool ready = sodium_init() >= 0;
  if (!ready) throw std::runtime_error("libsodium could not start");
}

SecretBytes::SecretBytes(size_t size) : size_(size) {
  require_sodium();
  data_.reset(static_cast<uint8_t*>(sodium_malloc(size)));
  if (!data_) throw std::bad_alloc();
  sodium_memzero(data_.get(), size);
}

SecretBytes SecretBytes::copy_of(ByteView source) {
  SecretBytes copy(source.size());
  std::copy(source.begin(), source.end(), copy.data());
  return copy;
}

void SecretBytes::Wipe::operator()(uint8_t* data) const {
  sodium_free(data);
}

}  // namespace flowsign::core
