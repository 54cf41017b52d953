cmake_minimum_required(VERSION 3.13)
set(PICO_NO_PICOTOOL 1)
include(${PICO_SDK_PATH}/pico_sdk_init.cmake)
project(peer C CXX ASM)
pico_sdk_init()

add_executable(peer main.c)
target_include_directories(peer PRIVATE ${CMAKE_BINARY_DIR})
target_compile_options(peer PRIVATE -O2 -fwrapv -fno-math-errno -Werror=double-promotion)
# pico_runtime sends float arithmetic to the routines in the chip's ROM.
target_link_libraries(peer pico_runtime hardware_divider hardware_gpio)
pico_add_bin_output(peer)
