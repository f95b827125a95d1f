# The image codecs, and Nettle for SHA-256 and base64. All are private: no public header names them.

find_package(PkgConfig REQUIRED)
string(APPEND FORGERY_DEPENDENCIES "find_dependency(PkgConfig)\n")

pkg_check_modules(forgery_installed_heif QUIET libheif>=1.15)
option(FORGERY_WITH_TIFF "Decode TIFF with libtiff" ON)
option(FORGERY_WITH_WEBP "Decode WebP with libwebp" ON)
option(FORGERY_WITH_BMP_GIF "Decode BMP and GIF with stb_image" ON)
option(FORGERY_WITH_HEIF "Decode HEIC and AVIF with libheif" ${forgery_installed_heif_FOUND})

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

if(FORGERY_WITH_TIFF)
  target_sources(forgery PRIVATE codecs/tiff.cpp)
  forgery_link_package(TIFF 4.5)  # the first with error handlers for each file
endif()
if(FORGERY_WITH_WEBP)
  target_sources(forgery PRIVATE codecs/webp.cpp)
  forgery_link_module(libwebpdemux)
  forgery_link_module(libwebp)
endif()
if(FORGERY_WITH_BMP_GIF)
  find_path(FORGERY_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
  target_sources(forgery PRIVATE codecs/bmp_gif.cpp)
  target_include_directories(forgery SYSTEM PRIVATE ${FORGERY_STB_INCLUDE_DIR})
endif()
if(FORGERY_WITH_HEIF)
  target_sources(forgery PRIVATE codecs/heif.cpp)
  forgery_link_module(libheif)
endif()
add_library(forgery_codec_switches INTERFACE)  # for the tests too
foreach(codec IN ITEMS TIFF WEBP BMP_GIF HEIF)
  target_compile_definitions(forgery_codec_switches INTERFACE FORGERY_WITH_${codec}=$<BOOL:${FORGERY_WITH_${codec}}>)
endforeach()
set_property(SOURCE image/io.cpp APPEND PROPERTY COMPILE_DEFINITIONS
             $<TARGET_PROPERTY:forgery_codec_switches,INTERFACE_COMPILE_DEFINITIONS>)

set(FORGERY_DEPENDENCIES "${FORGERY_DEPENDENCIES}" PARENT_SCOPE)
