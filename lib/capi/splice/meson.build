core_sources += files('history.cpp', 'queue.cpp')
