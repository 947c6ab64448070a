kernel_sources += files('footprint.c', 'map.c', 'plan.c', 'scalar.c', 'warp_cuda.c')
avx2_sources += files(
  'blocks_avx2.c',
  'bytes_avx2.c',
  'copy_avx2.c',
  'floats_avx2.c',
  'locate_avx2.c',
  'patch_avx2.c',
  'prefetch_avx2.c',
  'quads_avx2.c',
  'scattered_avx2.c',
  'tiles_avx2.c',
  'turn_avx2.c',
)
neon_sources += files('band_neon.c')
cuda_sources += files('warp.cu')
avx512_sources += files('cubic_avx512.c', 'tables_avx512.c', 'turn_avx512.c')
