/* Hints to the processor. */
#ifndef COLL_BASE_CPU_H
#define COLL_BASE_CPU_H

/* For each turn of a spin. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
