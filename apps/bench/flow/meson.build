executable('bench-flow', 'hash.cpp', 'main.cpp', dependencies: bench_harness_dep)
