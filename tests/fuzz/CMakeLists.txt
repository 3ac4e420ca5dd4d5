# Every fuzz_NAME.c is a libFuzzer target, with seeds in NAME/ and perhaps a dictionary, NAME.dict.
# Building `fuzz` runs them all.
set(PIXFUSE_FUZZ_SECONDS 60 CACHE STRING "How long the fuzzers run, all together")

add_custom_target(fuzz)
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
list(LENGTH fuzzers count)
math(EXPR seconds "(${PIXFUSE_FUZZ_SECONDS} + ${count} - 1) / ${count}")
foreach(source ${fuzzers})
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "^fuzz_" "" name ${program})
  add_executable(${program} ${source})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${program} PRIVATE pixfuse $<TARGET_NAME_IF_EXISTS:pixfuse_io>)
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)

  file(GLOB dictionary CONFIGURE_DEPENDS ${name}.dict)
  list(TRANSFORM dictionary PREPEND -dict=)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_target(run_${program} VERBATIM
    COMMAND ${program} -max_total_time=${seconds} -timeout=30 -verbosity=0
      -print_final_stats=1 ${dictionary} ${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  add_dependencies(fuzz run_${program})
endforeach()

# The file library does not export this.
target_sources(fuzz_jpeg_scan PRIVATE ${PROJECT_SOURCE_DIR}/src/io/jpeg_scan.c)
target_link_libraries(fuzz_jpeg_scan PRIVATE PkgConfig::codecs)
