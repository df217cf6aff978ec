#pragma once

#include <flowsign/flow.h>

#include <list>
#include <map>
#include <memory_resource>

#include "base/limits/flow.h"
#include "wire/packet.h"

namespace flowsign::core {

// A session's serial and a sequence number, so that consecutive leaves have consecutive places.
using Place = uint64_t;

inline Place place_of(uint32_t serial, uint32_t sequence) {
  return Place{serial} << 32 | sequence;
}

inline uint32_t serial_at(Place place) {
  return static_cast<uint32_t>(place >> 32);
}

// One or more consecutive leaves that were verified.
struct Verified {
  Place place;
  uint32_t leaves;
  LeafKind kind;
  uint64_t tag;
  flowsign_origin origin;
  ByteView payload;
};

// Copies of verified payloads that wait for their neighbours. Their memory comes from a pool.
class HeldPayloads {
 public:
  struct Held {
    Verified item;
    Nanos since;
    std::pmr::vector<uint8_t> copy;
  };

  // Its place must be free.
  void add(const Verified& item, Nanos now) {
    Held& held =
        by_age_.emplace_back(Held{item, now, {item.payload.begin(), item.payload.end(), &pool_}});
    held.item.payload = held.copy;
    by_place_.emplace(item.place, std::prev(by_age_.end()));
    bytes_ += item.payload.size();
  }

  void erase(Place place) {
    const auto found = by_place_.find(place);
    bytes_ -= found->second->copy.size();
    by_age_.erase(found->second);
    by_place_.erase(found);
  }

  // Returns how many.
  template <typename Predicate>
  size_t erase_if(Predicate&& unwanted) {
    const size_t before = by_age_.size();
    for (auto held = by_age_.begin(); held != by_age_.end();) {
      const Verified& item = (held++)->item;
      if (unwanted(item)) erase(item.place);
    }
    return before - by_age_.size();
  }

  // The first at or after `place` in the same session.
  const Verified* from(Place place) const {
    const auto found = by_place_.lower_bound(place);
    if (found == by_place_.end() || serial_at(found->first) != serial_at(place)) return nullptr;
    return &found->second->item;
  }

  const Verified* at(Place place) const {
    const Verified* found = from(place);
    return found != nullptr && found->place == place ? found : nullptr;
  }

  const Held* oldest() const { return by_age_.empty() ? nullptr : &by_age_.front(); }
  bool overfull() const {
    return by_age_.size() > limits::kHeldPayloads || bytes_ > limits::kHeldBytes;
  }

 private:
  std::pmr::unsynchronized_pool_resource pool_{{.largest_required_pool_block = 1 << 16}};
  std::pmr::list<Held> by_age_{&pool_};
  std::pmr::map<Place, std::pmr::list<Held>::iterator> by_place_{&pool_};
  size_t bytes_ = 0;
};

}  // namespace flowsign::core
