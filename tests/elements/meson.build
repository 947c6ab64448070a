gst_check_deps = [
  analytics_dep,
  cc.find_library('m'),
  dependency('gstreamer-check-1.0'),
  dependency('gstreamer-controller-1.0'),
  dependency('gstreamer-video-1.0'),
  dependency('libpng'),
  dependency('json-glib-1.0'),
]
stream_lib = static_library('stream', 'support/boxes.c', 'support/frames.c', 'support/pairs.c', 'support/pngfile.c', 'support/stream.c',
  dependencies: gst_check_deps)
stream_dep = declare_dependency(link_with: stream_lib, dependencies: gst_check_deps,
  include_directories: include_directories('.'))

element_env = {
  'GST_PLUGIN_PATH_1_0': plugin_dir,
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
  # Only the stock plugins that the tests use, which keeps the scan short under sanitizers.
  'GST_PLUGIN_LOADING_WHITELIST': ':'.join([
    'visionops', 'visionopsonnx', 'gstreamer', 'app', 'videotestsrc', 'videoconvertscale', 'videocrop',
    'videofilter', 'videorate', 'debugutilsbad', 'png', 'jpeg', 'matroska', 'typefindfunctions',
  ]),
  'G_DEBUG': 'fatal-criticals',
  # LeakSanitizer does that job too, and would report the tracer's own factory.
  'GST_TRACERS': get_option('b_sanitize') == 'none' ? 'leaks' : '',
  'G_SLICE': 'always-malloc',
}

# The tests see the plugin as its users do: they link none of it.
element_tests = [
  # Operations on one stream
  'affinewarp',
  'fftconv',
  'filter',
  'lbprotate',
  'negotiation',
  'nnstreamer',
  'regionresize',
  'roisum',
  'upstream',

  # Evaluation
  'foldersrc',
  'incomplete',
  'labeldec',
  'pairing',
  'segconfmat',

  # Boxes and masks
  'regionmerge',
  'regionoverlay',
  'annotations',
  'masks',
  'regions',
  'shapes',

]
if analytics_dep.found()
  element_tests += 'analytics'
endif
if have_tensor_meta
  element_tests += 'tensormeta'
endif
foreach name : element_tests
  program = executable('test-' + name, name + '.c', dependencies: stream_dep,
    c_args: '-Wno-unused-parameter')
  test(name, program, suite: 'elements', env: element_env, depends: plugin, timeout: 600)
endforeach

program = executable('test-application', 'application.c', dependencies: [stream_dep, meta_dep],
  c_args: '-Wno-unused-parameter')
test('application', program, suite: 'elements', env: element_env, depends: plugin, timeout: 600)

if have_onnx
  # AddressSanitizer can follow the runtime's exceptions only if C++'s library is there at the start.
  onnx_test_dep = declare_dependency(
    compile_args: '-DMODELS="@0@"'.format(meson.current_source_dir() / 'models'),
    link_args: '-Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state')
  program = executable('test-onnxrun', 'onnxrun.c', dependencies: [stream_dep, onnx_test_dep],
    c_args: '-Wno-unused-parameter')
  test('onnxrun', program, suite: 'elements', env: element_env, depends: [plugin, onnx_plugin],
    timeout: 600)
endif
