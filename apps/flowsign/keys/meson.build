flag_sources += files('flags.cpp')
tool_sources += files(
  'describe.cpp', 'evolution.cpp', 'evolve.cpp', 'key_files.cpp', 'key_store.cpp', 'keygen.cpp',
  'open_file.cpp', 'signing_key.cpp',
)
