check_lib = static_library('check', 'support/check.c', 'support/compare.c', 'support/device.c',
  'support/picture.c',
  dependencies: visionops_internal_dep)
check_dep = declare_dependency(link_with: check_lib, dependencies: visionops_internal_dep,
  include_directories: include_directories('.'))

kernel_tests = {}
foreach name : ['bands', 'core', 'confmat', 'conv', 'labels', 'lbp', 'pack', 'remap', 'resize',
    'roisum', 'spansum', 'surface', 'tensor', 'tint', 'volume', 'warp']
  program = executable('test-' + name, name + '.c', dependencies: check_dep)
  kernel_tests += {name: program}
  # Meson has malloc scribble over each block, and confmat's matrices are large and mostly untouched.
  env = name == 'confmat' ? {'MALLOC_PERTURB_': '0'} : {}
  test(name, program, env: env, suite: 'kernels', protocol: 'tap', timeout: 300)
endforeach
