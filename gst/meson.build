analytics_dep = dependency('gstreamer-analytics-1.0', required: get_option('analytics'))
# nifti_clib ships no pkg-config file, and its headers include one another without their folder.
nifti_dep = declare_dependency(compile_args: ['-idirafter', '/usr/include/nifti'],
  dependencies: cc.find_library('nifti2', has_headers: 'nifti/nifti2.h'))
plugin_deps = [
  analytics_dep,
  visionops_dep,
  cc.find_library('m'),
  cc.find_library('gif', has_headers: 'gif_lib.h'), # giflib ships no pkg-config file.
  nifti_dep,
  gst_dep,
  dependency('gstreamer-base-1.0'),
  dependency('gstreamer-video-1.0'),
  dependency('gdk-pixbuf-2.0'),
  dependency('gio-2.0'),
  dependency('libdeflate'),
  dependency('libexif'),
  dependency('libjpeg'),
  dependency('libpng'),
  dependency('libtiff-4', version: '>= 4.5'),
  dependency('libwebp'),
  dependency('libwebpdemux'),
  dependency('libzip'),
  dependency('pangocairo'),
  dependency('yajl'),
  dependency('yaml-0.1'),
]
plugin_args = ['-DPACKAGE="visionops"', '-DVERSION="@0@"'.format(meson.project_version())]

# libgstcuda's headers include the toolkit's.
gst_cuda = get_option('gst_cuda').require(have_cuda, error_message: 'cuda is disabled')
gst_cuda_dep = dependency('gstreamer-cuda-1.0', required: gst_cuda)
have_gst_cuda = gst_cuda_dep.found() and cc.has_header('cudaGL.h', required: gst_cuda,
  dependencies: [gst_cuda_dep, cuda_headers_dep])
if have_gst_cuda
  plugin_deps += [gst_cuda_dep, cuda_headers_dep]
endif
summary('CUDA memory', have_gst_cuda, bool_yn: true)

plugin_include = include_directories('.')

# Each folder adds its files to these lists. The support library is all but the elements.
support_sources = []
element_sources = []
foreach folder : ['util', 'model', 'formats', 'scores', 'draw', 'report', 'meta', 'props', 'frame',
    'base', 'elements']
  subdir(folder)
endforeach

support_lib = static_library('gstvisionops-support', support_sources,
  c_args: plugin_args,
  include_directories: plugin_include,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden')
support_dep = declare_dependency(link_with: support_lib, include_directories: plugin_include,
  dependencies: plugin_deps)

package_args = [
  '-DPACKAGE_NAME="@0@"'.format(get_option('package-name')),
  '-DPACKAGE_ORIGIN="@0@"'.format(get_option('package-origin')),
]
plugin = shared_library('gstvisionops', 'plugin.c', element_sources,
  c_args: plugin_args + package_args,
  dependencies: support_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()

subdir('api')
subdir('onnx')
