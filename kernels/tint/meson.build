kernel_sources += files('plan.c', 'scalar.c')
avx2_sources += files('rows_avx2.c')
avx512_sources += files('rows_avx512.c')
neon_sources += files('rows_neon.c')
