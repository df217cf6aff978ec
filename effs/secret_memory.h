#pragma once

#include <sodium.h>

#include <memory>
#include <new>
#include <type_traits>

#ifdef EFFS_TRACK_SECRETS
#include <valgrind/memcheck.h>
#endif

namespace effs {

inline void require_sodium() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium could not start");
}

struct WipeAndFree {
  void operator()(void* memory) const { sodium_free(memory); }
};

// Locked where the system allows, kept out of core dumps, wiped when freed.
template <typename T>
using Secret = std::unique_ptr<T, WipeAndFree>;

template <typename T>
Secret<T> make_secret(size_t count = 1) {
  static_assert(std::is_trivially_destructible_v<T>);
  require_sodium();
  auto* memory = static_cast<T*>(sodium_allocarray(count, sizeof(T)));
  if (memory == nullptr) throw std::bad_alloc();
  std::uninitialized_value_construct_n(memory, count);
  return Secret<T>(memory);
}

template <typename T, typename... Arguments>
Secret<T> construct_secret(const Arguments&... arguments) {
  static_assert(std::is_trivially_destructible_v<T>);
  // libsodium ends an allocation at a page, so the size of T aligns it.
  Secret<uint8_t> memory = make_secret<uint8_t>(sizeof(T));
  new (memory.get()) T(arguments...);
  return Secret<T>(std::launder(reinterpret_cast<T*>(memory.release())));
}

// Runs `work`, then wipes the stack that it used. That is where GMP's temporaries are: at these
// sizes it takes them from alloca.
template <size_t Depth, typename Work>
auto on_wiped_stack(Work work) {
  struct Wiper {
    // ASan would move `below` off the stack.
    [[gnu::noinline, gnu::no_sanitize_address]] ~Wiper() {
      char below[Depth];
      sodium_memzero(below, sizeof below);
    }
    [[gnu::noinline]] auto run(Work& inner) const { return inner(); }
  };
  return Wiper().run(work);
}

// The constant-time test builds with EFFS_TRACK_SECRETS. Valgrind then treats secrets as
// uninitialised, and reports each branch and address that depends on one.
#ifdef EFFS_TRACK_SECRETS
inline constexpr bool kTrackSecrets = true;
#else
inline constexpr bool kTrackSecrets = false;
#endif

inline void mark_secret([[maybe_unused]] const void* memory, [[maybe_unused]] size_t size) {
#ifdef EFFS_TRACK_SECRETS
  VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
#endif
}

inline void mark_public([[maybe_unused]] const void* memory, [[maybe_unused]] size_t size) {
#ifdef EFFS_TRACK_SECRETS
  VALGRIND_MAKE_MEM_DEFINED(memory, size);
#endif
}

}  // namespace effs
