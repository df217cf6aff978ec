#pragma once

#include "tree/history/history_tree.h"

namespace flowsign::core {

using LogId = std::array<uint8_t, 16>;

// The hash of leaf 0 of tree `number`. Before the first tree, size and root are zeros.
Digest link_leaf(const LogId& id, uint32_t number, uint64_t previous_size,
                 const Digest& previous_root);

// A series of history trees, of which only the latest is kept. Leaf 0 of each commits to the
// whole of the one before, so that no tree can vanish.
class HistoryLog {
 public:
  explicit HistoryLog(const LogId& id);

  const LogId& id() const { return id_; }
  // Counts from 0.
  uint32_t number() const { return number_; }
  HistoryTree& tree() { return tree_; }
  const HistoryTree& tree() const { return tree_; }

  // Numbers never wrap: at UINT32_MAX this throws, and the caller needs a new log.
  void restart();

 private:
  LogId id_;
  uint32_t number_ = 0;
  HistoryTree tree_;
};

}  // namespace flowsign::core
