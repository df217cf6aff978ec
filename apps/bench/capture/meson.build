executable(
  'bench-capture', 'main.cpp',
  cpp_args: '-DFLOWSIGN_TOOL="@0@"'.format(flowsign_tool.full_path()),
  dependencies: [bench_harness_dep, tool_dep],
  link_depends: flowsign_tool,
)
