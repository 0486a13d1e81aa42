/* What stands between BEGIN_AVX2 and END_AVX2 is compiled for AVX2 and BMI2, and nothing else is. So one build
 * runs on every x86-64 processor, as long as such code is called only where `avx2_is_present`. */
#ifndef ARENA_AVX2_H
#define ARENA_AVX2_H

#include <stdbool.h>

#if defined(__x86_64__) && defined(__GNUC__)
#define HAS_AVX2_KERNELS

#ifdef __clang__
#define BEGIN_AVX2 _Pragma("clang attribute push(__attribute__((target(\"avx2,bmi,bmi2,popcnt\"))), apply_to = function)")
#define END_AVX2 _Pragma("clang attribute pop")
#else
#define BEGIN_AVX2 _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,bmi,bmi2,popcnt\")")
#define END_AVX2 _Pragma("GCC pop_options")
#endif

static inline bool avx2_is_present(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("popcnt");
}
#else
static inline bool avx2_is_present(void) { return false; }
#endif

#endif
