core_sources += files('keys.cpp', 'message.cpp')
