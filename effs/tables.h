#pragma once

#include "effs/ring.h"

namespace effs {

// The secrets, in groups of w, with the product of every non-empty subset of each group.
// Which products are read depends only on the challenge, which is public.
class Tables {
 public:
  // The ring of p and q must outlive the tables. Each v is a square in it.
  Tables(const Ring& ring, const Field& p, const Field& q, std::span<const uint16_t> v, unsigned w);

  static size_t products_for(size_t k, unsigned w);
  size_t products() const { return products_for(k_, w_); }
  std::span<Limb> memory() const { return {products_.get(), products() * ring_.shape().width}; }

  // Starts fetching what apply() will read: the tables are larger than the processor's cache.
  void prefetch(ByteView challenge, unsigned level) const;
  // Multiplies `value` by the secrets that the level's challenge bits pick.
  void apply(Limb* value, ByteView challenge, unsigned level) const;

 private:
  Limb* product(unsigned group, unsigned subset) const;
  template <typename Visit>
  void for_each_picked(ByteView challenge, unsigned level, Visit visit) const;

  const Ring& ring_;
  unsigned k_;
  unsigned w_;
  Secret<Limb> products_;  // in Montgomery form
};

}  // namespace effs
