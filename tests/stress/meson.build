sanitizers = get_option('b_sanitize')
stress_env = element_env + {
  'GST_PLUGIN_LOADING_WHITELIST': element_env['GST_PLUGIN_LOADING_WHITELIST'] + ':multifile',
  'TSAN_OPTIONS': 'halt_on_error=1:ignore_noninstrumented_modules=1:die_after_fork=0',
}
stress_sources = ['subjects.c'] + (sanitizers == 'thread' ? ['locks.c'] : [])
# ThreadSanitizer cannot see how ONNX Runtime's threads wait for each other.
stresses_onnx = have_onnx and sanitizers != 'thread'
stress_onnx_dep = stresses_onnx ? onnx_test_dep : []
stress_plugins = stresses_onnx ? [plugin, onnx_plugin] : plugin

foreach name : ['buffers', 'control', 'soak']
  program = executable('test-' + name, name + '.c', stress_sources,
    dependencies: [stream_dep, dependency('gstreamer-app-1.0'), stress_onnx_dep],
    c_args: '-Wno-unused-parameter',
    export_dynamic: true)
  # The soak asks malloc for the size of the heap, and the sanitizers have their own.
  if name != 'soak' or sanitizers == 'none'
    test(name, program, suite: name == 'control' ? ['stress', 'races'] : 'stress',
      depends: stress_plugins, timeout: 0,
      env: stress_env + (name == 'soak' ? {'GST_TRACERS': ''} : {}))
  endif
endforeach
