/* The core starts in its secure state, which sees the first 4 MB of RAM here. */
_estack = 0x10400000;

SECTIONS
{
    . = 0x10000000;
    .text : { KEEP(*(.isr_vector)) *(.text* .rodata*) }
    .data ALIGN(4) : { _sidata = .; _sdata = .; *(.data*) . = ALIGN(4); _edata = .; }
    .bss : { _sbss = .; *(.bss* COMMON) . = ALIGN(4); _ebss = .; }
}
