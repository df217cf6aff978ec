unit_tests += {'tree': {'sources': files('block_tree_test.cpp'), 'dependencies': [core_dep]}}
