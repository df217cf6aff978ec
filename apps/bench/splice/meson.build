executable(
  'bench-splice',
  'load.cpp', 'main.cpp', 'proofs.cpp', 'queues.cpp', 'speed.cpp', 'trace.cpp', 'trees.cpp',
  dependencies: [bench_harness_dep, comparison_dep],
)
