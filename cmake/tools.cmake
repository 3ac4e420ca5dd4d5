# The file library and the command. Only these need the codecs.
find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libjpeg libpng>=1.6.32 zlib)

set(core ${PROJECT_SOURCE_DIR}/src/core)
file(GLOB sources CONFIGURE_DEPENDS src/io/*.c)
list(APPEND sources ${core}/dtype.c ${core}/status.c ${core}/threads.c
  ${PROJECT_SOURCE_DIR}/src/gpu/library.c)
list(FILTER sources EXCLUDE REGEX "/nvjpeg.c$")

# All but the GPU's codec, for which the tests have a stand-in.
add_library(io_objects OBJECT)

# What is left without any optional codec. The tests build that too.
set(bare_io_sources ${sources} ${PROJECT_SOURCE_DIR}/src/io/nvjpeg.c)
set(bare_io_definitions)

# optional_codec(NAME FILES MODULE...) defines PF_HAVE_<NAME> as 1 if the pkg-config modules are
# there and PIXFUSE_<NAME> is on. Otherwise it is 0, and the sources matching FILES are left out.
macro(optional_codec name files)
  option(PIXFUSE_${name} "Use ${ARGV2} if it is installed" ON)
  if(PIXFUSE_${name})
    pkg_check_modules(${name} IMPORTED_TARGET ${ARGN})
  endif()
  if(PIXFUSE_${name} AND ${name}_FOUND)
    target_compile_definitions(io_objects PRIVATE PF_HAVE_${name}=1)
    target_link_libraries(io_objects PUBLIC PkgConfig::${name})
  else()
    target_compile_definitions(io_objects PRIVATE PF_HAVE_${name}=0)
    list(FILTER sources EXCLUDE REGEX "/src/io/(${files})[^/]*$")
  endif()
  list(FILTER bare_io_sources EXCLUDE REGEX "/src/io/(${files})[^/]*$")
  list(APPEND bare_io_definitions PF_HAVE_${name}=0)
endmacro()
optional_codec(TIFF "tiff|geotiff" libtiff-4>=4.5 libdeflate)
optional_codec(WEBP webp libwebp libwebpdemux libwebpmux)
optional_codec(HEIF heif libheif>=1.14)
optional_codec(ISAL "png_inflate|png_unfilter" libisal>=2.30)
optional_codec(LCMS none lcms2)
optional_codec(EXPAT none expat)

target_sources(io_objects PRIVATE ${sources})
target_include_directories(io_objects PUBLIC src)
target_link_libraries(io_objects PUBLIC pixfuse PkgConfig::codecs Threads::Threads m)

add_library(pixfuse_io SHARED src/io/nvjpeg.c)
add_library(pixfuse::io ALIAS pixfuse_io)
target_link_libraries(pixfuse_io PUBLIC pixfuse PRIVATE io_objects ${CMAKE_DL_LIBS})
target_link_options(pixfuse_io PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/io/exports.map)
set_target_properties(pixfuse_io PROPERTIES
  EXPORT_NAME io VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN)

# Without src on its include path, the command can use the public headers and nothing else.
file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(pixfuse_command ${sources})
target_link_libraries(pixfuse_command PRIVATE pixfuse_io Threads::Threads m)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(pixfuse_command PROPERTIES
  OUTPUT_NAME pixfuse INSTALL_RPATH $ORIGIN/${bin_to_lib})

foreach(example resize_buffer thumbnail zone_plate)
  add_executable(${example} examples/${example}.c)
  target_link_libraries(${example} PRIVATE pixfuse_io m)
endforeach()
