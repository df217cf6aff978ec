unit_tests += {'capture': {
  'sources': files(
    'gaps_test.cpp', 'reassembly_test.cpp', 'signer_test.cpp', 'snap_lengths_test.cpp',
  ),
  'dependencies': [tool_dep],
}}
