subdir('kernels')
subdir('release')
if gst_dep.found()
  subdir('elements')
  subdir('stress')
endif
subdir('cuda')
