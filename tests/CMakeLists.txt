find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(forgery_test_main OBJECT support/main.cpp)
target_link_libraries(forgery_test_main PUBLIC forgery::forgery doctest::doctest nlohmann_json::nlohmann_json)
target_include_directories(forgery_test_main PUBLIC .)
target_compile_definitions(forgery_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           FORGERY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           FORGERY_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/forgery")
target_compile_options(forgery_test_main PUBLIC -O0)

# One program per folder, compiled as a single unit so that shared headers are parsed once.
foreach(folder IN ITEMS core ops nn models image data synthesis eval report train detector cli)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(test_${folder} ${sources})
    set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(test_${folder} PRIVATE forgery_test_main)
    add_test(NAME ${folder} COMMAND test_${folder})
  endif()
endforeach()
target_link_libraries(test_image PRIVATE forgery_codec_switches)
find_program(FORGERY_CHROMIUM NAMES chromium chromium-browser DOC "The browser that the HTML report is tested in")
target_compile_definitions(test_report PRIVATE FORGERY_CHROMIUM="${FORGERY_CHROMIUM}")
if(TARGET test_cli)
  add_dependencies(test_cli forgery_command)
endif()
add_dependencies(test_synthesis forgery_command)

if(NOT FORGERY_SANITIZE)
  add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check_installed.sh ${PROJECT_BINARY_DIR})
  add_test(NAME structure COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check_structure.sh ${PROJECT_BINARY_DIR})
endif()
