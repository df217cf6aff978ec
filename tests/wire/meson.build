unit_tests += {'wire': {'sources': files('packet_test.cpp'), 'dependencies': [core_dep]}}
