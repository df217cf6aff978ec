unit_tests += {
  'plan': {
    'sources': files('advice_test.cpp', 'model_test.cpp', 'real_signer_test.cpp'),
    'dependencies': [plan_dep],
  },
}
