# It sees only the release's headers, as a program that was built at that time did.
test('released-program',
  executable('released-program', 'program.c',
    include_directories: '0.1.0/include',
    link_with: visionops_lib,
    dependencies: cc.find_library('m')),
  suite: 'release', protocol: 'tap')
