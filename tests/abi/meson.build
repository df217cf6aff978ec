# Against the shared libraries, as a user's program is.
unit_tests += {'wrapper': {'sources': files('wrapper.cpp'), 'dependencies': [flowsign_net_dep]}}
