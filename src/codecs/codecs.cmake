# The image codecs, and Nettle for SHA-256 and base64. All are private: no public header names them.

find_package(PkgConfig REQUIRED)
string(APPEND FORGERY_DEPENDENCIES "find_dependency(PkgConfig)\n")

# Links a library that CMake can find, and has the installed package find it again.
macro(forgery_link_package name)
  find_package(${name} ${ARGN} REQUIRED)
  target_link_libraries(forgery PRIVATE ${name}::${name})
  string(APPEND FORGERY_DEPENDENCIES "find_dependency(${name} ${ARGN})\n")
endmacro()

# The same for one that only pkg-config knows.
macro(forgery_link_module name)
  pkg_check_modules(forgery_${name} REQUIRED IMPORTED_TARGET ${name})
  target_link_libraries(forgery PRIVATE PkgConfig::forgery_${name})
  string(APPEND FORGERY_DEPENDENCIES "pkg_check_modules(forgery_${name} REQUIRED QUIET IMPORTED_TARGET ${name})\n")
endmacro()

target_sources(forgery PRIVATE codecs/codec.cpp codecs/orientation.cpp codecs/jpeg.cpp codecs/png.cpp)
forgery_link_package(JPEG)
forgery_link_package(PNG)
forgery_link_module(libexif)
forgery_link_module(nettle)

set_property(SOURCE image/io.cpp APPEND PROPERTY COMPILE_DEFINITIONS
             FORGERY_WITH_TIFF=0 FORGERY_WITH_WEBP=0 FORGERY_WITH_BMP_GIF=0 FORGERY_WITH_HEIF=0)

set(FORGERY_DEPENDENCIES "${FORGERY_DEPENDENCIES}" PARENT_SCOPE)
