core_sources += files(
  'frontier.cpp', 'history_log.cpp', 'history_tree.cpp', 'leaf_path.cpp', 'pruned_tree.cpp',
  'standard_proofs.cpp',
)
