plan_library = static_library(
  'plan',
  'advice.cpp', 'layout.cpp', 'measure.cpp', 'model.cpp', 'prediction.cpp', 'simulation.cpp',
  'socket_cost.cpp', 'traffic.cpp',
  include_directories: apps_include,
  dependencies: core_dep,
)
plan_dep = declare_dependency(
  link_with: plan_library,
  include_directories: apps_include,
  dependencies: core_dep,
)
