lib_include = include_directories('.', 'include')

# Each folder adds its sources; kernels that need their own flags add a static library.
core_sources = []
core_kernels = []
net_sources = []
foreach folder : ['base', 'hash', 'tree', 'sig', 'wire', 'splice', 'flow', 'capi', 'net']
  subdir(folder)
endforeach

core_internal = static_library(
  'flowsign-internal', core_sources,
  include_directories: lib_include,
  dependencies: [effs_dep, sodium, crypto],
  link_whole: core_kernels,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
core_dep = declare_dependency(
  link_with: core_internal,
  include_directories: [lib_include, root_include],
  dependencies: [effs_dep, sodium, crypto, threads],
)

net_internal = static_library(
  'flowsign-net-internal', net_sources,
  dependencies: [core_dep, uv],
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
net_dep = declare_dependency(link_with: net_internal, dependencies: [core_dep, uv])
