# Builds libobjrush with Cargo, and installs it with its header, a CMake package and a pkg-config file.
cmake_minimum_required(VERSION 3.21)
file(STRINGS ../Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(objrush VERSION ${version} LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(OBJRUSH_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(OBJRUSH_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(OBJRUSH_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")

string(REGEX REPLACE "^dev$" "debug" profile_folder "${OBJRUSH_PROFILE}")
set(built "${OBJRUSH_TARGET_DIR}/${profile_folder}")
set(shared_name "${CMAKE_SHARED_LIBRARY_PREFIX}objrush${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(static_name "${CMAKE_STATIC_LIBRARY_PREFIX}objrush${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(shared_folder "${CMAKE_INSTALL_LIBDIR}")
# What Rust's standard library needs beside the static library.
if(WIN32)
    set(shared_name objrush.dll)
    set(shared_folder "${CMAKE_INSTALL_BINDIR}")
    set(import_name "${CMAKE_STATIC_LIBRARY_PREFIX}objrush.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
    set(system_libraries ntdll userenv ws2_32 dbghelp)
else()
    set(system_libraries pthread m dl)
endif()

add_custom_target(objrush_cargo ALL
    COMMAND "${OBJRUSH_CARGO}" build --package objrush-c --profile ${OBJRUSH_PROFILE} --target-dir "${OBJRUSH_TARGET_DIR}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS "${built}/${shared_name}" "${built}/${static_name}"
    USES_TERMINAL VERBATIM)

# For a project that takes this folder in with add_subdirectory or FetchContent.
include(cmake/objrushTargets.cmake)
objrush_add_targets(GLOBAL INCLUDE "${PROJECT_SOURCE_DIR}/include" SYSTEM ${system_libraries}
    SHARED "${built}/${shared_name}" IMPORT "${built}/${import_name}" STATIC "${built}/${static_name}")
add_dependencies(objrush::objrush objrush_cargo)
add_dependencies(objrush::static objrush_cargo)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/objrush")
configure_package_config_file(cmake/objrushConfig.cmake.in objrushConfig.cmake INSTALL_DESTINATION "${package_folder}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_folder)
write_basic_package_version_file(objrushConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

# Relative to the file itself, so that the installed folder can move.
foreach(folder INCLUDEDIR LIBDIR)
    file(RELATIVE_PATH relative_${folder} "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${folder}}")
endforeach()
string(GENEX_STRIP "${system_libraries}" system_flags)
list(JOIN system_flags " -l" system_flags)
configure_file(cmake/objrush.pc.in objrush.pc @ONLY)

install(FILES include/objrush.h TYPE INCLUDE)
install(PROGRAMS "${built}/${shared_name}" DESTINATION "${shared_folder}")
install(FILES "${built}/${static_name}" TYPE LIB)
if(WIN32)
    install(FILES "${built}/${import_name}" TYPE LIB)
endif()
install(FILES cmake/objrushTargets.cmake "${PROJECT_BINARY_DIR}/objrushConfig.cmake"
    "${PROJECT_BINARY_DIR}/objrushConfigVersion.cmake" DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/objrush.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES ../LICENSE-APACHE ../LICENSE-MIT TYPE DOC)
