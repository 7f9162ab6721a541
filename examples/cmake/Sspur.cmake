# Builds SSPUR packages as steps of a CMake project. Needs CMake 3.20.
#
#   sspur_add_executable(NAME SOURCE [FLAGS ...])
#     The program NAME in the current binary folder.
#   sspur_add_library(NAME SOURCE [FLAGS ...])
#     A target for target_link_libraries, which brings the header NAME.h. NAME is the package's
#     name. Link the libraries of its externs with target_link_libraries(NAME INTERFACE ...).
#
# SOURCE is the package's .ssp file, and FLAGS go to `sspur build`.

include_guard(GLOBAL)
find_program(SSPUR_EXECUTABLE sspur REQUIRED)

function(_sspur_add_step target output source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "FLAGS;BYPRODUCTS")
  get_filename_component(source "${source}" ABSOLUTE)
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
    set(share_jobs JOB_SERVER_AWARE TRUE)
  endif()
  add_custom_command(
    OUTPUT "${output}"
    BYPRODUCTS ${arg_BYPRODUCTS}
    COMMAND "${SSPUR_EXECUTABLE}" build "${source}" -o "${output}" --depfile "${output}.d" ${arg_FLAGS}
    DEPENDS "${source}" "${SSPUR_EXECUTABLE}"
    DEPFILE "${output}.d"
    COMMENT "Building SSPUR package ${source}"
    ${share_jobs}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${output}")
endfunction()

function(sspur_add_executable name source)
  _sspur_add_step(${name}_sspur "${CMAKE_CURRENT_BINARY_DIR}/${name}" "${source}" ${ARGN})
endfunction()

function(sspur_add_library name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" FLAGS)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.sspur")
  file(MAKE_DIRECTORY "${folder}")
  _sspur_add_step(${name}_sspur "${folder}/lib${name}.a" "${source}"
    FLAGS --lib ${arg_FLAGS}
    BYPRODUCTS "${folder}/${name}.h" "${folder}/${name}.pc")
  add_library(${name} STATIC IMPORTED GLOBAL)
  add_dependencies(${name} ${name}_sspur)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${folder}/lib${name}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${folder}"
    INTERFACE_LINK_LIBRARIES "m;pthread;${CMAKE_DL_LIBS}")
endfunction()
