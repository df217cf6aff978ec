unit_tests += {
  'net': {
    'sources': files(
      'endpoint_test.cpp',
      'lan_test.cpp',
      'loopback_test.cpp',
      'queue_test.cpp',
      'support/ends.cpp',
      'support/network.cpp',
    ),
    'dependencies': [net_dep],
  },
}
