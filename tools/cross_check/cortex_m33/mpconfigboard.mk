# A board for MicroPython's qemu port: the MPS2 AN505, whose Cortex-M33 is the Pico 2's core.
QEMU_ARCH = arm
CFLAGS += -mthumb -mcpu=cortex-m33+nofp -mfloat-abi=soft -DMICROPY_HW_MCU_NAME='"Cortex-M33"'
LDSCRIPT = $(BOARD_DIR)/memory.ld
SRC_BOARD_O = shared/runtime/gchelper_generic.o console.o
vpath console.c $(BOARD_DIR)
