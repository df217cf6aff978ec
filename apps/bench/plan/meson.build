executable('bench-plan', 'delay.cpp', dependencies: [bench_harness_dep, plan_dep])
