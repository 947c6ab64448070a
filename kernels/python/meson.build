# The Python package. A wheel holds it, and the tests import it from the build folder.
python = import('python').find_installation(required: python_option)
if not python.found()
  subdir_done()
endif
python_dep = python.dependency(required: python_option)
if python_dep.found()
  subdir('visionops')
endif
