fs = import('fs')
dl_dep = cc.find_library('dl', required: false)

if have_cuda and cc.has_header('cuda.h', dependencies: cuda_headers_dep)
  test('driver-abi', executable('test-abi', 'abi.c', dependencies: [check_dep, cuda_headers_dep]),
    suite: 'cuda', protocol: 'tap')
endif

# These two also run on a GPU; see on-gpu.
runtime_test = executable('test-runtime', 'runtime.c', dependencies: check_dep)
if gst_dep.found()
  subdir('nodecoder')
  element_args = ['-Wno-unused-parameter', '-DHAVE_CUDA=@0@'.format(have_cuda.to_int()),
    '-DHAVE_GST_CUDA=@0@'.format(have_gst_cuda.to_int())]
  elements_test = executable('test-elements', 'elements.c', c_args: element_args,
    dependencies: [stream_dep, dl_dep])
  test('no-gpu',
    executable('test-absent', 'absent.c', c_args: element_args, dependencies: [stream_dep, dl_dep]),
    suite: 'cuda', env: element_env, depends: plugin, timeout: 120)
endif

if not have_cuda or not add_languages('cpp', native: false, required: false)
  subdir_done()
endif
subdir('emulation')
emulation_env = {'LD_LIBRARY_PATH': emulation_dir, 'VISIONOPS_TEST_BACKEND': 'cuda'}

emulated_tests = {
  'emulation': executable('test-emulation', 'emulation.c', dependencies: check_dep),
  'runtime': runtime_test,
}
# An operation's own test program runs again here, if it has a .cu file.
foreach source : cuda_sources
  name = fs.name(fs.parent('@0@'.format(source)))
  emulated_tests += {name: kernel_tests[name]}
endforeach
foreach name, program : emulated_tests
  test('emulated-' + name, program, suite: 'cuda', env: emulation_env, depends: emulation_lib,
    protocol: 'tap', timeout: 600)
endforeach

if not gst_dep.found()
  subdir_done()
endif

pipeline_tests = {'elements': elements_test}
pipeline_plugins = [plugin]
if have_gst_cuda
  pipeline_tests += {'chains': executable('test-chains', 'chains.c', c_args: element_args,
    dependencies: [stream_dep, dl_dep])}
endif
if have_gst_cuda and have_onnx
  # The plugin finds this program's OrtGetApiBase before the runtime's own.
  pipeline_tests += {'models': executable('test-models', 'models.c', 'standin_provider.c',
    c_args: element_args + onnx_args, dependencies: [stream_dep, dl_dep, onnx_test_dep],
    link_args: '-Wl,--export-dynamic-symbol=OrtGetApiBase')}
  pipeline_plugins += onnx_plugin
endif
# The suite "streams" also runs on a newer GStreamer, whose CUDA memory carries streams.
foreach name, program : pipeline_tests
  test('emulated-' + name, program, suite: ['cuda', 'streams'], timeout: 600,
    depends: [pipeline_plugins, emulation_lib, nodecoder_lib],
    env: element_env + {
      'LD_LIBRARY_PATH': emulation_dir + ':' + nodecoder_dir,
      # nvcodec has elements only where there is a driver, so it needs a registry of its own.
      'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
      'GST_PLUGIN_LOADING_WHITELIST': 'visionops:visionopsonnx:gstreamer:videotestsrc:nvcodec',
      # NVRTC cannot work with the emulation, and is slow to load.
      'GST_CUDA_NVRTC_LIBNAME': nodecoder_lib.full_path(),
    })
endforeach
