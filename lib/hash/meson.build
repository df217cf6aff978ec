core_sources += files('dispatch.cpp', 'openssl.cpp')

# Only the lanes get these flags, so the rest runs on any processor of the family.
hash_lanes = {
  'x86_64': {'source': 'sha_ni.cpp', 'flags': ['-msha', '-msse4.1']},
  'aarch64': {'source': 'armv8.cpp', 'flags': ['-march=armv8-a+crypto']},
}
if host_machine.cpu_family() in hash_lanes
  lanes = hash_lanes[host_machine.cpu_family()]
  core_kernels += static_library(
    'flowsign-lanes', lanes['source'],
    cpp_args: lanes['flags'],
    include_directories: lib_include,
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  )
endif
