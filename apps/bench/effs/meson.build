subdir('comparison')
executable(
  'bench-effs', 'chainings.cpp', 'main.cpp', 'schemes.cpp', 'speed.cpp', 'speedups.cpp',
  dependencies: [bench_harness_dep, comparison_dep],
  override_options: ['unity=on', 'unity_size=64'],
)
