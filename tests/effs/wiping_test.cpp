#include <pthread.h>

#include <functional>
#include <optional>
#include <set>

#include "fixtures.h"

namespace effs {
namespace {

// Runs `work` on a fresh stack, and returns what it left there.
std::set<Limb> stack_left_by(std::function<void()> work) {
  std::vector<Limb> stack(1 << 18);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstack(&attributes, stack.data(), stack.size() * sizeof(Limb)) == 0);
  pthread_t thread;
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, start, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  std::erase(stack, 0);
  return {stack.begin(), stack.end()};
}

// Counting finds a secret in whatever form the arithmetic holds it. One number has 16 limbs or
// more.
bool leaves_a_number(std::function<void()> work) {
  std::set<Limb> stack = stack_left_by(std::move(work));
  for (const Limb limb : stack_left_by([] {})) stack.erase(limb);
  const auto wider_than_an_address = [](Limb limb) { return limb >> 48 != 0; };
  return std::ranges::count_if(stack, wider_than_an_address) >= 8;
}

// Counts GMP's allocations while it lives.
class GmpAllocations {
 public:
  GmpAllocations() {
    count = 0;
    const auto allocate = [](size_t size) {
      ++count;
      return std::malloc(size);
    };
    mp_set_memory_functions(allocate, nullptr, nullptr);
  }
  ~GmpAllocations() { mp_set_memory_functions(nullptr, nullptr, nullptr); }

  static inline size_t count = 0;
};

}  // namespace

TEST_CASE("GMP allocates nothing, so it frees nothing unwiped") {
  const Bytes encoded = encoding_of(largest_key());
  const GmpAllocations allocations;
  const SecretKey key = SecretKey::parse(encoded, kToyOptions);
  signature_of(seeded_key({1024, 4, 2}));
  signature_of(key);
  signature_of(real_key());
  CHECK(GmpAllocations::count == 0);
  CHECK(modulus_of(key.public_key()) != 0);
  CHECK(GmpAllocations::count > 0);
}

TEST_CASE("making a key leaves no number on the stack") {
  const Bytes encoded = encoding_of(largest_key());
  // They are freed elsewhere, because ASan's free leaves hashes of its own on the stack.
  std::optional<SecretKey> generated;
  std::optional<SecretKey> parsed;
  CHECK_FALSE(leaves_a_number([&] { generated = seeded_key({2048, 8, 1}); }));
  CHECK_FALSE(leaves_a_number([&] { parsed = SecretKey::parse(encoded, kToyOptions); }));
}

TEST_CASE("signing leaves no number on the stack") {
  const auto arithmetic = GENERATE(Arithmetic::kPortable, Arithmetic::kScalar, Arithmetic::kVector);
  const SecretKey key =
      SecretKey::parse(encoding_of(largest_key()), {4, Sizes::kAnyForTesting, arithmetic});
  Bytes signature = signature_of(key);
  bool sound = false;
  CHECK_FALSE(leaves_a_number([&] { sound = key.sign(kMessage, signature); }));
  CHECK(sound);
  CHECK(leaves_a_number([&] { sound = key.public_key().verify(kMessage, signature); }));
}

}  // namespace effs
