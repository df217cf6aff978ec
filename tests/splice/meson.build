unit_tests += {
  'splice': {
    'sources': files(
      'fork_test.cpp', 'proof_test.cpp', 'queue_api_test.cpp', 'queue_property_test.cpp',
      'queue_test.cpp',
    ),
    'dependencies': [core_dep],
  },
}
