flag_sources += files('flags.cpp')
