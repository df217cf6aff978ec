core_sources += files('random.cpp', 'secret.cpp')
