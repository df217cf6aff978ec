if gstreamer.found()
  plugin_file = declare_dependency(
    compile_args: '-DFLOWSIGN_PLUGIN="@0@"'.format(gstreamer_plugin.full_path()),
  )
  harness = dependency('gstreamer-check-1.0', include_type: 'system')
  unit_tests += {
    'gstreamer': {
      'sources': files('elements_test.cpp'),
      'dependencies': [harness, plugin_file, flowsign_dep],
    },
  }
endif
