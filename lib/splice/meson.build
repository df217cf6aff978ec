core_sources += files(
  'keyed_hash.cpp', 'policy.cpp', 'sign_queue.cpp', 'splice_graph.cpp', 'verify_queue.cpp',
)
