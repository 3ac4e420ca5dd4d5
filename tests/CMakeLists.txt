if(CMAKE_CROSSCOMPILING)
  add_subdirectory(aarch64)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Every test_*.c is a program. Those in api/ see the public header alone; those in internal/ also
# see the library's insides. support/ serves both, so it leaves the choice of library to them.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::cmocka Threads::Threads m ${CMAKE_DL_LIBS})

# PoCL would spend most of the tests' time on optimising kernels that run for microseconds.
set(environment
  PIXFUSE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/pixfuse
  POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/pocl
  POCL_WORK_GROUP_SPECIALIZATION=0 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)

function(add_test_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

add_custom_target(api_tests)
file(GLOB api_sources CONFIGURE_DEPENDS api/test_*.c)
foreach(source ${api_sources})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "api_" name ${name})
  add_test_program(${name} ${source} test_support pixfuse)
  add_dependencies(api_tests ${name})
endforeach()

file(GLOB internal_tests CONFIGURE_DEPENDS internal/test_*.c)
foreach(source ${internal_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test_program(${name} ${source} pixfuse_objects test_support)
endforeach()

# The sanitizers see nothing of a kernel.
if(NOT PIXFUSE_SANITIZE)
  add_subdirectory(oclgrind)
endif()
