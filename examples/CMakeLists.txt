find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(forgery_command ${command_sources})
set_target_properties(forgery_command PROPERTIES OUTPUT_NAME forgery)
target_link_libraries(forgery_command PRIVATE forgery::forgery CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(forgery_command PRIVATE FORGERY_VERSION="${PROJECT_VERSION}")
# The work is done inside the library, so optimizing the command would only lengthen the build.
target_compile_options(forgery_command PRIVATE -O0)
