# The plug-in, for the newest GIMP whose headers are present. `gimp_plug_in` exists in any case.
add_custom_target(gimp_plug_in)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_search_module(GIMP QUIET IMPORTED_TARGET gimpui-3.0 gimpui-2.0>=2.10)
  pkg_check_modules(GEGL QUIET IMPORTED_TARGET gegl-0.4)
endif()
if(NOT GIMP_FOUND OR NOT GEGL_FOUND)
  add_custom_target(install_gimp
    COMMAND ${CMAKE_COMMAND} -E echo "Install libgimp-3.0-dev or libgimp2.0-dev first."
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()
string(REGEX MATCH "^[0-9]+" major ${GIMP_VERSION})
string(REGEX MATCH "^[0-9]+\\.[0-9]+" series ${GIMP_VERSION})

add_library(gimp_strips STATIC spool.c strips.c $<TARGET_OBJECTS:pixfuse_objects>)
target_include_directories(gimp_strips PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gimp_strips PUBLIC PkgConfig::GEGL $<LINK_ONLY:pixfuse_objects>)

add_executable(pixfuse-scale dialog.c marks.c register${major}.c scale.c)
target_link_libraries(pixfuse-scale PRIVATE gimp_strips PkgConfig::GIMP)
add_dependencies(gimp_plug_in pixfuse-scale)
add_custom_target(install_gimp
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-gimp.sh $<TARGET_FILE:pixfuse-scale> ${series})

add_subdirectory(${PROJECT_SOURCE_DIR}/tests/gimp tests EXCLUDE_FROM_ALL)
