unit_tests += {'capi': {'sources': files('flow_test.cpp'), 'dependencies': [core_dep]}}
