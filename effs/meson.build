effs_dep = declare_dependency(include_directories: root_include, dependencies: [gmp, sodium])
