#include "effs/kernel.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "effs/secret_memory.h"

namespace effs {
namespace {

void gmp_multiply(Limb* wide, const Limb* a, const Limb* b, size_t limbs) {
  Number scratch;
  mpn_sec_mul(wide, a, limbs, b, limbs, scratch.data());
}

void gmp_clear_low_half(Limb* wide, const Limb* p, Limb negated_inverse, size_t limbs) {
  for (size_t i = 0; i < limbs; ++i) {
    wide[i] = mpn_addmul_1(wide + i, p, limbs, wide[i] * negated_inverse);
  }
}

#ifdef __x86_64__

bool has_mulx_and_adx() {
  unsigned eax = 0;
  unsigned features = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __get_cpuid_count(7, 0, &eax, &features, &ecx, &edx);
  // Valgrind runs ADX instructions without announcing them.
  return (features & bit_BMI2) != 0 && ((features & bit_ADX) != 0 || kTrackSecrets);
}

// sum += a·factor, returning the limb that carries out. The high half of each product rides the
// carry flag and the old sum rides the overflow flag, so the two chains run side by side.
template <size_t Limbs>
[[gnu::always_inline]] inline Limb add_row(Limb* sum,  // NOLINT(readability-non-const-parameter)
                                           const Limb* a, Limb factor) {
  static_assert(Limbs % 2 == 0);
  Limb low;
  Limb high;
  Limb carry;
  asm volatile(
      "xor %k[carry], %k[carry]\n"
      ".set .Lat, 0\n"
      ".rept %c[pairs]\n"
      "  mulx .Lat(%[a]), %[low], %[high]\n"
      "  adcx %[carry], %[low]\n"
      "  adox .Lat(%[sum]), %[low]\n"
      "  mov %[low], .Lat(%[sum])\n"
      "  mulx .Lat+8(%[a]), %[low], %[carry]\n"
      "  adcx %[high], %[low]\n"
      "  adox .Lat+8(%[sum]), %[low]\n"
      "  mov %[low], .Lat+8(%[sum])\n"
      "  .set .Lat, .Lat+16\n"
      ".endr\n"
      "mov $0, %k[low]\n"
      "adcx %[low], %[carry]\n"
      "adox %[low], %[carry]\n"
      : [low] "=&r"(low), [high] "=&r"(high), [carry] "=&r"(carry)
      : [sum] "r"(sum), [a] "r"(a), "d"(factor), [pairs] "i"(Limbs / 2)
      : "cc", "memory");
  return carry;
}

template <size_t Limbs>
constexpr Kernel kAdxKernel{
    [](Limb* wide, const Limb* a, const Limb* b, size_t) {
      // A memset of this size becomes a string instruction, which is slow to start.
      for (size_t i = 0; i < Limbs; ++i) static_cast<volatile Limb*>(wide)[i] = 0;
      for (size_t i = 0; i < Limbs; ++i) wide[i + Limbs] = add_row<Limbs>(wide + i, a, b[i]);
    },
    [](Limb* wide, const Limb* p, Limb negated_inverse, size_t) {
      for (size_t i = 0; i < Limbs; ++i) {
        wide[i] = add_row<Limbs>(wide + i, p, wide[i] * negated_inverse);
      }
    },
};

#endif

}  // namespace

Kernel portable_kernel() {
  return {gmp_multiply, gmp_clear_low_half};
}

Kernel best_kernel([[maybe_unused]] size_t limbs) {
#ifdef __x86_64__
  static const bool usable = has_mulx_and_adx();
  if (usable && limbs == 16) return kAdxKernel<16>;
  if (usable && limbs == 24) return kAdxKernel<24>;
  if (usable && limbs == 32) return kAdxKernel<32>;
#endif
  return portable_kernel();
}

}  // namespace effs
