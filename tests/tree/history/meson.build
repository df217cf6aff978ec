unit_tests += {
  'history': {'sources': files('history_test.cpp', 'pruning_test.cpp'), 'dependencies': [core_dep]},
}
