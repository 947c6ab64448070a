check_lib = static_library('check', 'support/check.c', 'support/compare.c', 'support/device.c',
  'support/picture.c',
  dependencies: visionops_internal_dep)
check_dep = declare_dependency(link_with: check_lib, dependencies: visionops_internal_dep,
  include_directories: include_directories('.'))

kernel_tests = {}
has_avx512 = (is_x86 and not meson.is_cross_build() and
  cc.get_define('__AVX512VBMI2__', args: '-march=native') != '')
foreach name : ['core', 'confmat', 'conv', 'labels', 'lbp', 'pack', 'resize', 'roisum', 'warp']
  program = executable('test-' + name, name + '.c', dependencies: check_dep)
  kernel_tests += {name: program}
  # Meson has malloc scribble over each block, and confmat's matrices are large and mostly untouched.
  env = name == 'confmat' ? {'MALLOC_PERTURB_': '0'} : {}
  test(name, program, env: env, suite: 'kernels', protocol: 'tap', timeout: 300)
  # Where the CPU has AVX-512, that takes the place of loops that other CPUs still run.
  if has_avx512 and name not in ['core', 'labels', 'pack']
    test(name + '-avx2', program, env: env + {'VISIONOPS_CPU': 'avx2'}, suite: 'kernels',
      protocol: 'tap', timeout: 300)
  endif
endforeach
