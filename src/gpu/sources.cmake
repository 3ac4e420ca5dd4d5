file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(pixfuse_objects PRIVATE ${sources})

# kernels/NAME.* becomes the string pf_gpu_source_NAME.
file(GLOB kernels CONFIGURE_DEPENDS
  ${CMAKE_CURRENT_LIST_DIR}/kernels/*.cl ${CMAKE_CURRENT_LIST_DIR}/kernels/*.cu)
list(APPEND kernels ${PROJECT_SOURCE_DIR}/src/resample/formula.h
  ${PROJECT_SOURCE_DIR}/src/terrain/lines.h ${PROJECT_SOURCE_DIR}/src/warp/footprint.h)
foreach(kernel ${kernels})
  get_filename_component(name ${kernel} NAME_WE)
  set(embedded ${PROJECT_BINARY_DIR}/kernels/${name}.c)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${kernel} -DOUTPUT=${embedded} -DSYMBOL=pf_gpu_source_${name}
      -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${kernel} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    VERBATIM)
  target_sources(pixfuse_objects PRIVATE ${embedded})
endforeach()

# With the tests, compare the hand-written declarations with whichever vendors' headers are here.
if(PIXFUSE_TESTS)
  add_library(gpu_prototypes OBJECT ${CMAKE_CURRENT_LIST_DIR}/check/prototypes.c)
  target_include_directories(gpu_prototypes PRIVATE src)
  set(apis CUDA NVRTC NVJPEG OPENCL)
  set(headers cuda.h nvrtc.h nvjpeg.h CL/cl.h)
  foreach(api header IN ZIP_LISTS apis headers)
    find_path(PIXFUSE_${api}_INCLUDE ${header}
      PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
    if(PIXFUSE_${api}_INCLUDE)
      target_include_directories(gpu_prototypes SYSTEM PRIVATE ${PIXFUSE_${api}_INCLUDE})
      target_compile_definitions(gpu_prototypes PRIVATE PF_HAVE_${api}_HEADER)
    else()
      message(STATUS "No ${header}: its declarations are not checked")
    endif()
  endforeach()
endif()
