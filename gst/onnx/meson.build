# A plugin of its own, so that the other elements load without ONNX Runtime.
onnx = get_option('onnx')
onnxruntime_dir = get_option('onnxruntime_dir')
onnx_rpath = '$ORIGIN/..'
if onnxruntime_dir == ''
  onnxruntime_dep = dependency('libonnxruntime', version: '>= 1.16', required: onnx)
else
  onnxruntime_dep = cc.find_library('onnxruntime', dirs: onnxruntime_dir / 'lib', required: onnx)
  onnx_rpath += ':' + onnxruntime_dir / 'lib'
endif
have_onnx = onnxruntime_dep.found()
summary('ONNX Runtime', have_onnx, bool_yn: true)

onnx_args = []
if onnxruntime_dir != ''
  # Microsoft's archives, an install from source and conda-forge each have their own place.
  foreach folder : ['include', 'include/onnxruntime', 'include/onnxruntime/core/session']
    onnx_args += '-isystem' + onnxruntime_dir / folder
  endforeach
endif

if have_onnx
  onnx_plugin = shared_library('gstvisionopsonnx', 'gpu.c', 'input.c', 'model.c', 'onnxrun.c',
    'plugin.c',
    c_args: plugin_args + package_args + onnx_args,
    dependencies: [support_dep, onnxruntime_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_rpath: onnx_rpath,
    install_dir: get_option('libdir') / 'gstreamer-1.0')
endif
