# The tests that reach the NEON kernels, for a build with toolchain.cmake.
file(GLOB support CONFIGURE_DEPENDS ../support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC . .. ${PROJECT_SOURCE_DIR}/include)

foreach(source internal/test_cpu_blocks internal/test_cpu_operations internal/test_cpu_passes
    internal/test_cpu_warp api/test_resize_bytes api/test_resize_types)
  get_filename_component(name ${source} NAME)
  add_executable(${name} ../${source}.c)
  target_link_libraries(${name} PRIVATE pixfuse_objects test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PIXFUSE_TEST_DEVICES=cpu)
endforeach()

# Without a build type the rest is not optimised, which takes longer than running it.
file(GLOB kernels ${PROJECT_SOURCE_DIR}/src/cpu/arm/*.c)
set_property(SOURCE ${kernels} DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY COMPILE_OPTIONS -O2)
