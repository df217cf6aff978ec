core_sources += files(
  'dates.cpp', 'ed25519.cpp', 'entries.cpp', 'generate.cpp', 'key_line.cpp', 'key_text.cpp',
  'scheme.cpp',
)
