#include "hash/kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace flowsign::core {
namespace {

// Null where the processor has no SHA-256 instructions.
const HashKernel* lanes_kernel() {
#if defined(__x86_64__)
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  const bool has_sha = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_SHA) != 0;
  return has_sha && __builtin_cpu_supports("avx") ? &kShaNiKernel : nullptr;
#elif defined(__aarch64__)
  return (getauxval(AT_HWCAP) & HWCAP_SHA2) != 0 ? &kArmv8Kernel : nullptr;
#else
  return nullptr;
#endif
}

}  // namespace

std::span<const HashKernel> hash_kernels() {
  static const HashKernel* const kLanes = lanes_kernel();
  if (kLanes == nullptr) return {&kOpenSslKernel, 1};
  static const std::array kBoth{*kLanes, kOpenSslKernel};
  return kBoth;
}

}  // namespace flowsign::core
