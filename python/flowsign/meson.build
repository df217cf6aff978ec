# pybind11 dominates compile time, so the module is one translation unit, and lightly optimised.
native_module = python.extension_module(
  '_native', native_sources,
  cpp_args: ['-isystem', pybind11_headers],
  include_directories: include_directories('../../apps/flowsign'), # for common/end_wait.h
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [python_headers, net_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: ['unity=on', 'optimization=1'] + one_unity_file,
  install: true,
  install_tag: 'python-runtime',
  subdir: 'flowsign',
)
alias_target('python-package', native_module)

package_files = [
  '__init__.py', '_base.py', '_evidence.py', '_flow.py', '_keys.py', '_native.pyi', '_net.py',
  'py.typed',
]
python.install_sources(package_files, pure: false, subdir: 'flowsign', install_tag: 'python-runtime')
# With these beside the module, PYTHONPATH=build/python imports the package in place.
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach
