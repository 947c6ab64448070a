# Each folder adds its files to these lists. Only the sources of one instruction set are given its
# flags, so the library still loads on a CPU without it.
kernel_sources = []
avx2_sources = []
avx512_sources = []
neon_sources = []
cuda_sources = []

foreach folder : ['bands', 'core', 'conv', 'confmat', 'labels', 'lbp', 'pack', 'remap', 'resize',
    'roisum', 'surface', 'tensor', 'tint', 'volume', 'warp']
  subdir(folder)
endforeach
subdir('cuda')

public_include = include_directories('include')
kernel_include = [public_include, include_directories('.')]
kernel_deps = [dependency('threads'), cc.find_library('m'), cc.find_library('dl', required: false)]
is_x86 = host_machine.cpu_family() == 'x86_64'
is_arm = host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
kernel_args = ['-DVOPS_ARCH_X86=@0@'.format(is_x86.to_int()),
  '-DVOPS_ARCH_ARM=@0@'.format(is_arm.to_int())]
if get_option('b_sanitize') != 'none'
  # Instrumenting every specialised copy of a kernel takes minutes to compile, and finds no more.
  kernel_args += ['-Dalways_inline=', '-g1']
endif

# A subproject gets its parent's optimisation, by default none, at which intrinsics crawl.
kernel_options = meson.is_subproject() ? ['optimization=3'] : []

if is_arm
  kernel_sources += neon_sources
endif

simd_libs = []
if is_x86
  avx2_args = ['-mavx2', '-mfma', '-mf16c', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512_args = avx2_args + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl',
    '-mavx512vbmi', '-mavx512vbmi2', '-mavx512vnni', '-mavx512vpopcntdq']
  foreach name, set : {'avx2': [avx2_sources, avx2_args], 'avx512': [avx512_sources, avx512_args]}
    simd_libs += static_library('visionops-' + name, set[0],
      c_args: kernel_args + set[1],
      override_options: kernel_options,
      include_directories: kernel_include,
      gnu_symbol_visibility: 'hidden')
  endforeach
endif

kernel_lib = static_library('visionops-internal', kernel_sources,
  c_args: [kernel_args, '-DVOPS_VERSION="@0@"'.format(meson.project_version())],
  override_options: kernel_options,
  include_directories: kernel_include,
  dependencies: kernel_deps,
  link_whole: simd_libs,
  gnu_symbol_visibility: 'hidden')

# The pool's threads outlive any one user, so the code that they run must stay mapped.
visionops_lib = shared_library('visionops',
  link_whole: kernel_lib,
  include_directories: public_include,  # for the .pc file in meson-uninstalled
  link_args: ['-Wl,-z,nodelete'],
  dependencies: kernel_deps,
  version: meson.project_version(),
  install: true)

visionops_dep = declare_dependency(link_with: visionops_lib, include_directories: public_include)
meson.override_dependency('visionops', visionops_dep)

# For tests that look behind the public API.
visionops_internal_dep = declare_dependency(link_with: kernel_lib,
  compile_args: kernel_args,
  include_directories: kernel_include,
  dependencies: kernel_deps)

install_subdir('include/visionops', install_dir: get_option('includedir'))
import('pkgconfig').generate(visionops_lib,
  description: 'Fast, exact image operations on the CPU and CUDA')

# Python could not load a module that was built for another CPU, or with a sanitizer.
python_option = get_option('python').disable_auto_if(meson.is_subproject() or
  meson.is_cross_build() or get_option('b_sanitize') != 'none')
subdir('python')
