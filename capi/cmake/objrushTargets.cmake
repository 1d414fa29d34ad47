# Defines objrush::objrush, the shared library, and objrush::static.
function(objrush_add_targets)
    cmake_parse_arguments(PARSE_ARGV 0 given "GLOBAL" "INCLUDE;SHARED;IMPORT;STATIC" "SYSTEM")
    set(scope "")
    if(given_GLOBAL)
        set(scope GLOBAL)
    endif()

    add_library(objrush::objrush SHARED IMPORTED ${scope})
    set_target_properties(objrush::objrush PROPERTIES
        IMPORTED_LOCATION "${given_SHARED}" INTERFACE_INCLUDE_DIRECTORIES "${given_INCLUDE}")
    if(WIN32)
        set_target_properties(objrush::objrush PROPERTIES IMPORTED_IMPLIB "${given_IMPORT}")
    endif()

    add_library(objrush::static STATIC IMPORTED ${scope})
    set_target_properties(objrush::static PROPERTIES
        IMPORTED_LOCATION "${given_STATIC}" INTERFACE_INCLUDE_DIRECTORIES "${given_INCLUDE}"
        INTERFACE_LINK_LIBRARIES "${given_SYSTEM}")
endfunction()
