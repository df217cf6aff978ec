core_sources += files('packet.cpp', 'proof.cpp', 'receipt.cpp', 'signed_bytes.cpp')
