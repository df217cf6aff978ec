#include "hash/kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace flowsign::core {
namespace {

// A fixed list, because the first hash may come where allocating is not allowed.
struct KernelList {
  void add(const HashKernel& kernel) { kernels.at(size++) = kernel; }

  std::array<HashKernel, 3> kernels{};
  size_t size = 0;
};

#if defined(__x86_64__)
struct Cpuid {
  explicit Cpuid(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }

  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

// Zen 4 runs AVX-512 in two halves and gains nothing over SHA-NI. Hypervisors hide the flag that
// tells the width, so the family stands in for it. Intel's processors have not been measured.
bool is_zen5_or_later() {
  constexpr unsigned kZen5ExtendedFamily = 0x1a - 0xf;
  return __builtin_cpu_is("amd") && (Cpuid(1).eax >> 20 & 0xff) >= kZen5ExtendedFamily;
}

void add_lanes(KernelList& list) {
  if ((Cpuid(7).ebx & bit_SHA) == 0 || !__builtin_cpu_supports("avx")) return;
  list.add(kShaNiKernel);
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw")) return;
  list.add(kAvx512Kernel);
  if (is_zen5_or_later()) std::swap(list.kernels[0], list.kernels[1]);
}
#elif defined(__aarch64__)
void add_lanes(KernelList& list) {
  if ((getauxval(AT_HWCAP) & HWCAP_SHA2) != 0) list.add(kArmv8Kernel);
}
#else
void add_lanes(KernelList&) {}
#endif

}  // namespace

std::span<const HashKernel> hash_kernels() {
  static const KernelList kList = [] {
    KernelList list;
    add_lanes(list);
    list.add(kOpenSslKernel);
    return list;
  }();
  return {kList.kernels.data(), kList.size};
}

}  // namespace flowsign::core
