ed25519_cases_dep = declare_dependency(
  link_with: static_library(
    'ed25519-cases', 'cases.cpp',
    include_directories: test_include,
    dependencies: core_dep,
  ),
  dependencies: core_dep,
)

ifma_probe = []
if host_machine.cpu_family() == 'x86_64'
  foreach name, flags : {'probe': ifma_flags, 'model': ['-Wno-psabi']}
    ifma_probe += declare_dependency(
      link_with: static_library(
        'ifma-' + name, 'ifma_' + name + '.cpp',
        cpp_args: flags,
        include_directories: [lib_include, test_include],
        override_options: ['optimization=2'],
      ),
    )
  endforeach
endif

unit_tests += {
  'ed25519': {
    'sources': files('check_test.cpp', 'field_test.cpp', 'tables_test.cpp'),
    'dependencies': [ed25519_cases_dep, ifma_probe, dependency('gmpxx', include_type: 'system')],
  },
}

# For tests/e2e/test_ed25519_reference.py.
executable(
  'ed25519-verdicts', 'verdicts.cpp',
  include_directories: test_include,
  dependencies: ed25519_cases_dep,
)
