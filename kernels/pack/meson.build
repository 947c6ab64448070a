kernel_sources += files('pack_cuda.c', 'plan.c', 'scalar.c')
avx2_sources += files('rows_avx2.c')
neon_sources += files('rows_neon.c')
cuda_sources += files('pack.cu')
