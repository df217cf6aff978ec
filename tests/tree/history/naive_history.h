// RFC 9162's recursive definitions, word for word, and a tree to hold against them.
#pragma once

#include <string>

#include "hash/sha256.h"
#include "tree/history/hashing.h"
#include "tree/history/history_tree.h"

namespace flowsign::core::testing {

inline std::string history_entry(uint64_t index) {
  return "entry " + std::to_string(index);
}

inline Digest entry_hash(uint64_t index) {
  return sha256(bytes_of(std::string(1, '\0') + history_entry(index)));
}

inline HistoryTree history_of(uint64_t size) {
  HistoryTree tree;
  while (tree.size() < size) tree.append(history_leaf_hash(bytes_of(history_entry(tree.size()))));
  return tree;
}

inline uint64_t naive_split(uint64_t begin, uint64_t end) {
  uint64_t k = 1;
  while (2 * k < end - begin) k *= 2;
  return begin + k;
}

inline Digest naive_root(uint64_t begin, uint64_t end) {
  if (end - begin == 1) return entry_hash(begin);
  const uint64_t k = naive_split(begin, end);
  Bytes node{1};
  for (const Digest& child : {naive_root(begin, k), naive_root(k, end)}) {
    node.insert(node.end(), child.begin(), child.end());
  }
  return sha256(node);
}

inline std::vector<Digest> naive_path(uint64_t m, uint64_t begin, uint64_t end) {
  if (end - begin == 1) return {};
  const uint64_t k = naive_split(begin, end);
  auto path = m < k ? naive_path(m, begin, k) : naive_path(m, k, end);
  path.push_back(m < k ? naive_root(k, end) : naive_root(begin, k));
  return path;
}

inline std::vector<Digest> naive_subproof(uint64_t m, uint64_t begin, uint64_t end) {
  if (m == end) return begin == 0 ? std::vector<Digest>{} : std::vector{naive_root(begin, end)};
  const uint64_t k = naive_split(begin, end);
  auto proof = m <= k ? naive_subproof(m, begin, k) : naive_subproof(m, k, end);
  proof.push_back(m <= k ? naive_root(k, end) : naive_root(begin, k));
  return proof;
}

}  // namespace flowsign::core::testing
