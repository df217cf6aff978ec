core_sources += files('packet.cpp', 'signed_bytes.cpp')
