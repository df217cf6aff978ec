core_sources += files('packet.cpp', 'signed_bytes.cpp')
core_sources += files('receipt.cpp')
