# A user's project, which finds an installed flowsign.
cmake_minimum_required(VERSION 3.16)
project(player C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FLOWSIGN REQUIRED IMPORTED_TARGET flowsign)
add_executable(sockets sockets.c)
target_link_libraries(sockets PRIVATE PkgConfig::FLOWSIGN)
