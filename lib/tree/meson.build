core_sources += files('block_tree.cpp', 'verified_nodes.cpp')
subdir('history')
