core_sources += files(
  'keyed_hash.cpp', 'policy.cpp', 'sign_queue.cpp', 'splice_graph.cpp', 'verify_queue.cpp',
  'proof/content.cpp', 'proof/extraction.cpp', 'proof/fork_search.cpp', 'proof/log_entry.cpp',
  'proof/proof_check.cpp', 'proof/section_tree.cpp', 'proof/selection.cpp',
)
