bench_harness_dep = declare_dependency(
  link_with: static_library(
    'bench-harness', 'suite.cpp', 'timing.cpp',
    include_directories: apps_include,
    dependencies: [core_dep, fmt, json],
  ),
  include_directories: apps_include,
  dependencies: [core_dep, fmt],
)
