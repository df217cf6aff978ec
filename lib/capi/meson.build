core_sources += files('base.cpp', 'signer.cpp', 'verifier.cpp')
subdir('keys')
subdir('splice')
