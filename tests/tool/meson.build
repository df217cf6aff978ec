unit_tests += {'tool': {
  'sources': files(
    'files_test.cpp', 'input_test.cpp', 'reports_test.cpp', 'spool_test.cpp', 'text_test.cpp',
  ),
  'dependencies': [tool_dep],
}}
