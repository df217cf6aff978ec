#include "effs/vector/montgomery.h"
#include "effs/vector/vector.h"

namespace effs {
namespace {

template <size_t Bits>
class VectorSquarer final : public Squarer {
 public:
  explicit VectorSquarer(const PublicKey::State& key) : n_(key.n), single_({key.n.data()}) {
    size_t largest_product_bits = 0;
    for (const uint16_t v : key.v) largest_product_bits += std::bit_width(v);
    picked_digits_ = digits_for(largest_product_bits);

    const size_t exponent = (2 * Single::kDigits + picked_digits_) * kDigitBits;
    std::vector<Limb> power(exponent / 64 + 1);
    power.back() = Limb{1} << exponent % 64;
    std::vector<Limb> quotient(power.size());
    Number remainder;
    mpn_tdiv_qr(quotient.data(), remainder.data(), 0, power.data(), power.size(), n_.data(),
                kLimbs);
    Single::spread(compensation_.data(), {remainder.data()});
  }

  void square_and_multiply(Number& z, const Number& y,
                           std::span<const Limb> picked) const override {
    alignas(64) typename Single::Row square;
    Single::spread(square.data(), {y.data()});
    std::array<Limb, digits_for(16 * kMaxChallengeBits)> digits;
    for (size_t i = 0; i < picked_digits_; ++i) digits[i] = digit_of(picked, i);

    alignas(64) typename Single::Row product;
    single_.multiply(square.data(), square.data(), square.data());
    single_.multiply(product.data(), compensation_.data(), digits.data(), picked_digits_,
                     picked_digits_);
    single_.multiply(product.data(), square.data(), product.data());

    std::array<Limb, kLimbs + 1> whole{};
#pragma GCC unroll 80
    for (size_t i = 0; i < Single::kDigits; ++i) put_digit(whole.data(), i, product[i]);
    const Limb borrow = mpn_sub_n(z.data(), whole.data(), n_.data(), kLimbs);
    if (borrow > whole.back()) std::copy_n(whole.begin(), kLimbs, z.begin());
  }

 private:
  using Single = VectorMontgomery<Bits, 1>;
  static constexpr size_t kLimbs = limbs_for(Bits);

  Number n_;
  Single single_;
  size_t picked_digits_;
  // The power of two that the three multiplications together divide by, modulo n.
  alignas(64) typename Single::Row compensation_;
};

}  // namespace

std::unique_ptr<const Squarer> make_vector_squarer(const PublicKey::State& key) {
  if (!lanes::available()) return nullptr;
  if (key.parameters.modulus_bits == 2048) return std::make_unique<VectorSquarer<2048>>(key);
  if (key.parameters.modulus_bits == 3072) return std::make_unique<VectorSquarer<3072>>(key);
  if (key.parameters.modulus_bits == 4096) return std::make_unique<VectorSquarer<4096>>(key);
  return nullptr;
}

}  // namespace effs
