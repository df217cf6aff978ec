#include "capture/gaps.h"

#include <algorithm>

#include "base/limits/capture.h"
#include "base/limits/flow.h"

namespace flowsign::tool {

void GapList::accept(uint32_t session, uint32_t sequence, uint64_t frame) {
  const auto span = std::ranges::find(sessions_, session, &Span::session);
  if (span == sessions_.end()) {
    if (sessions_.size() == core::limits::kSessionsPerKey) sessions_.pop_back();
    sessions_.insert(sessions_.begin(), {session, sequence, sequence});
  } else if (sequence > span->highest) {
    open({session, span->highest + 1, sequence - 1, frame});
    span->highest = sequence;
  } else if (sequence < span->lowest) {
    open({session, sequence + 1, span->lowest - 1, frame});
    span->lowest = sequence;
  } else {
    fill(session, sequence);
  }
}

void GapList::open(const Gap& gap) {
  if (gap.first <= gap.last && gaps_.size() < core::limits::kMaxListedGaps) gaps_.push_back(gap);
}

void GapList::fill(uint32_t session, uint32_t sequence) {
  const auto found = std::ranges::find_if(gaps_, [&](const Gap& gap) {
    return gap.session == session && gap.first <= sequence && sequence <= gap.last;
  });
  if (found == gaps_.end()) return;
  const Gap old = *found;
  gaps_.erase(found);
  open({session, old.first, sequence - 1, old.frame});
  open({session, sequence + 1, old.last, old.frame});
}

}  // namespace flowsign::tool
