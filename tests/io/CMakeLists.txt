pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
add_executable(io_files test_files.c)
target_link_libraries(io_files PRIVATE pixfuse_io PkgConfig::cmocka)
add_test(NAME io_files COMMAND io_files)

# The file library as a host with only libjpeg and libpng builds it. tests/cli loads it in place of
# the real one. Unoptimised, to compile quickly.
add_library(bare_io SHARED ${bare_io_sources})
target_compile_definitions(bare_io PRIVATE ${bare_io_definitions})
target_compile_options(bare_io PRIVATE -O0)
target_include_directories(bare_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bare_io PRIVATE pixfuse PkgConfig::codecs Threads::Threads m ${CMAKE_DL_LIBS})
get_target_property(options pixfuse_io LINK_OPTIONS)
set_target_properties(bare_io PROPERTIES OUTPUT_NAME pixfuse_io SOVERSION 0
  LINK_OPTIONS "${options}" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bare)

# The file library with a stand-in for nvJPEG, which tests/cli loads likewise.
add_library(stand_in_io SHARED stand_in_codec.c)
target_link_libraries(stand_in_io PUBLIC pixfuse PRIVATE io_objects)
set_target_properties(stand_in_io PROPERTIES OUTPUT_NAME pixfuse_io SOVERSION 0
  LINK_OPTIONS "${options}" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)

add_executable(io_lists test_lists.c)
target_link_libraries(io_lists PRIVATE stand_in_io PkgConfig::cmocka)
add_test(NAME io_lists COMMAND io_lists)
