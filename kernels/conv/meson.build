kernel_sources += files(
  'bytes.c',
  'bytes_fit.c',
  'bytes_fit_direct.c',
  'conv_cuda.c',
  'fft.c',
  'fft_parts.c',
  'fft_portable.c',
  'fft_repair.c',
  'fft_tables.c',
  'kernel.c',
  'plan.c',
  'scalar.c',
  'slide.c',
  'taps.c',
  'tile.c',
  'wide_box.c',
)
avx2_sources += files('bytes_avx2.c', 'fft_avx2.c', 'rows_avx2.c', 'slide_avx2.c')
neon_sources += files('bytes_neon.c', 'fft_neon.c', 'rows_neon.c', 'slide_neon.c')
cuda_sources += files('conv_fft.cu', 'conv_slide.cu')
avx512_sources += files('bytes_avx512.c', 'fft_avx512.c', 'slide_avx512.c')
