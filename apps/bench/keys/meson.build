executable(
  'bench-keys', 'bases.cpp', 'costs.cpp', 'main.cpp',
  dependencies: [bench_harness_dep, comparison_dep],
)
