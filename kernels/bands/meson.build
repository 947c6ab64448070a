kernel_sources += files('plan.c', 'scalar.c')
avx2_sources += files('bits_avx2.c')
neon_sources += files('bits_neon.c')
