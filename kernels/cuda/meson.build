# Comes after the operations, whose cuda_sources it compiles and embeds. Without nvcc the runtime is
# still built, with no GPU code, so that the emulation can test it.
have_cuda = not get_option('cuda').disabled()

cuda_archs = get_option('gpu_archs')
if cuda_archs == ['auto']
  cuda_archs = get_option('b_sanitize') == 'none' ? ['75', '90'] : []
endif
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc',
  required: cuda_archs.length() > 0 ? get_option('cuda') : false)
have_gpu_code = have_cuda and nvcc.found() and cuda_archs.length() > 0

# The library itself does not use the toolkit's headers.
cuda_headers_dep = declare_dependency()
if nvcc.found()
  cuda_headers_dep = declare_dependency(compile_args: [
    '-isystem' + import('fs').parent(nvcc.full_path()) / '../include',
    '-isystem/usr/local/cuda/include', # where that nvcc is only a link or a wrapper
  ])
endif

cuda_codes = cuda_sources
if have_gpu_code
  # One PTX, for the oldest GPU, is assembled for each architecture and kept for all the others.
  ptx = 'compute_' + cuda_archs[0]
  targets = [ptx]
  foreach arch : cuda_archs
    targets += 'sm_' + arch
  endforeach
  nvcc_args = ['-fatbin', '-std=c++17', '--fmad=false', '-Xptxas=--warn-on-spills',
    '--gpu-architecture=' + ptx, '--gpu-code=' + ','.join(targets),
    '-I' + meson.current_source_dir() / '..', '-I' + meson.current_source_dir() / '../include']
  if get_option('werror')
    nvcc_args += ['-Werror=all-warnings', '-Xptxas=--warning-as-error']
  endif

  cuda_codes = []
  foreach source : cuda_sources
    cuda_codes += custom_target(input: source, output: '@BASENAME@.fatbin', depfile: '@BASENAME@.d',
      command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
  endforeach
endif

kernel_sources += files('device.c', 'launch.c', 'memory.c', 'shared_buffer.c', 'staging.c')
kernel_sources += files(have_cuda ? 'driver.c' : 'no_driver.c')
kernel_sources += custom_target(output: 'codes.c',
  command: [find_program('embed_code.py'), '@OUTPUT@', cuda_codes])

if have_gpu_code
  summary('CUDA', 'sm_' + ', sm_'.join(cuda_archs) + ', PTX')
else
  summary('CUDA', have_cuda ? 'no GPU code; it runs only in the tests, emulated' : 'off')
endif
