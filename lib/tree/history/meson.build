core_sources += files('frontier.cpp', 'history_log.cpp', 'history_tree.cpp', 'spliced_path.cpp')
