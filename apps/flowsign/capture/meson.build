flag_sources += files('flags.cpp')
tool_dependencies += dependency('zlib', include_type: 'system')
tool_sources += files(
  'datagram.cpp', 'frame.cpp', 'input.cpp', 'reader.cpp', 'reassembly.cpp', 'writer.cpp',
)
