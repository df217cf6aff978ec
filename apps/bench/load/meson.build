# Traffic for scripts/lab/delivery_bench.py. These open no socket and know no address: they write
# to the one that they inherit, which leads to a receiver in the benchmark's private LAN.
executable('load-flood', 'flood.cpp', dependencies: bench_harness_dep)
executable('load-overload', 'overload.cpp', dependencies: bench_harness_dep)
