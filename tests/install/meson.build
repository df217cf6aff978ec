# A user's project, which has flowsign in subprojects/. scripts/check/install builds it.
project('player', 'c', 'cpp', default_options: ['cpp_std=c++20'])
flowsign = dependency('flowsign', fallback: 'flowsign')
flowsign_net = dependency('flowsign-net', fallback: 'flowsign')
test('sockets', executable('sockets', 'sockets.c', dependencies: flowsign))
executable('libuv', 'libuv.cpp', dependencies: flowsign_net)
