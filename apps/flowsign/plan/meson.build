flag_sources += files('flags.cpp')
tool_sources += files(
  'conclusion.cpp', 'json_report.cpp', 'recorded.cpp', 'run.cpp', 'text_report.cpp',
)
tool_dependencies += plan_dep
