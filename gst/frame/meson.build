support_sources += files(
  'backend.c',
  'colour.c',
  'devicememory.c',
  'flexible.c',
  'format.c',
  'mapper.c',
  'modelshape.c',
  'pool.c',
  'samples.c',
  'tensorcaps.c',
)
support_sources += files(have_gst_cuda ? 'cuda.c' : 'cuda_stub.c')
