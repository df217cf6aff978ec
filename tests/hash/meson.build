unit_tests += {'hash': {'sources': files('sha256_test.cpp'), 'dependencies': [core_dep]}}
