core_sources += files('base.cpp')
subdir('keys')
subdir('splice')
