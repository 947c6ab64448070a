extension_sources = []
foreach name : ['arrays', 'boxes', 'context', 'counting', 'model', 'module', 'narrowing',
    'pictures']
  extension_sources += files('../extension' / name + '.c')
endforeach

python_sources = ['__init__.py', '_argmax.py', '_arguments.py', '_boxes.py', '_confusion.py',
  '_conv.py', '_counting.py', '_images.py', '_kernels.pyi', '_kinds.py', '_lbp.py',
  '_model_input.py', '_resize.py', '_roisum.py', '_runtime.py', '_sample.py', '_torchvision.py',
  '_views.py', '_volume.py', '_warp.py', '_way_back.py', '_yuv.py', '_zones.py', 'py.typed']

# The kernels are linked in, so that a wheel needs no other library. Their names stay private, or
# they could be mixed with those of the libvisionops that GStreamer loads into the same process.
python_extension = python.extension_module('_kernels', extension_sources,
  include_directories: public_include,
  link_with: kernel_lib,
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  dependencies: [python_dep, kernel_deps],
  subdir: 'visionops',
  install: python_option.enabled())

if python_option.enabled()
  python.install_sources(python_sources, subdir: 'visionops', pure: false)
endif

python_package = custom_target('python-package',
  input: python_sources,
  output: python_sources,
  command: ['cp', '@INPUT@', '@OUTDIR@'],
  depends: python_extension,
  build_by_default: true)
