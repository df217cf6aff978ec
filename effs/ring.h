#pragma once

#include "effs/field.h"
#include "effs/secret_memory.h"

namespace effs {

// Room for an element of any ring. The widest has a word for each 52 bits of n.
struct alignas(64) Element {
  std::array<Limb, 80 * sizeof(uint64_t) / sizeof(Limb)> limbs;

  Limb* data() { return limbs.data(); }
  const Limb* data() const { return limbs.data(); }
};

// Numbers modulo n, each held as its remainders by p and by q, in a layout that the ring chooses.
// No branch or address depends on a factor or an operand. An output may be one of the inputs.
class Ring {
 public:
  // With this many more random bytes than a factor has, a remainder is within 2^-128 of uniform.
  static constexpr size_t kSurplusBytes = 16;
  static constexpr size_t kMaxRandomSize = 1024;

  struct Shape {
    size_t width;        // of an element, in limbs
    size_t random_size;  // in bytes
    size_t radix_bits;   // R, the Montgomery radix, is 2 to this power
  };

  const Shape& shape() const { return shape_; }

  // Each remainder is below its factor.
  virtual void pack(Limb* out, const Half& by_p, const Half& by_q) const = 0;
  // out = a·r. The shape().random_size bytes decide r, which is uniform if they are.
  virtual void multiply_by_random(Limb* out, const Limb* a, ByteView random) const = 0;
  // out = a·b / R
  virtual void multiply(Limb* out, const Limb* a, const Limb* b) const = 0;
  // a_p·q + a_q·p modulo n. This is the Chinese remainder theorem, for an element that has been
  // divided by q modulo p and by p modulo q.
  Number join(const Limb* a) const;

  // Whether a remainder is all zero bits, which only a fault makes it.
  virtual bool has_blank_half(const Limb* a) const = 0;

  // For a ring whose registers hold enough of a factor to reveal it.
  virtual void wipe_registers() const {}
  // For a ring that keeps its own copy of the factors.
  virtual void mark_as_secret() const {}

 protected:
  using Sum = std::array<Limb, kMaxLimbs + 1>;

  Ring(const Field& p, const Field& q, const Shape& shape);
  ~Ring() = default;

 private:
  // Sets the zeroed `sum` to a number below 3n that equals join(a) modulo n.
  virtual void cross_multiply(Sum& sum, const Limb* a) const = 0;

  Shape shape_;
  size_t sum_limbs_;
  Sum n_{};
};

// The fastest that `arithmetic` allows, for factors of `factor_size` bytes. They must outlive it.
// It is freed through this pointer, so a ring has no other base class.
Secret<Ring> make_ring(const Field& p, const Field& q, size_t factor_size, Arithmetic arithmetic);

}  // namespace effs
