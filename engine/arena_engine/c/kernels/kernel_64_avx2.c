#include "kernel.h"

#ifdef HAS_AVX2_KERNELS
#include <immintrin.h>

BEGIN_AVX2
#include "lanes.h"

#include "bits_64.h"

typedef Words Lanes;

#define lanes_all words_all
#define lanes_up words_up
#define lanes_down words_down
static inline Lanes lanes_one(int cell) { return words_all(bits_one(cell)); }
static inline Lanes lanes_and(Lanes a, Lanes b) { return a & b; }
static inline Lanes lanes_or(Lanes a, Lanes b) { return a | b; }
static inline Lanes lanes_with(Lanes lanes, Words every_word) { return lanes | every_word; }
/* Empties each lane that is empty in `condition`. */
static inline Lanes lanes_if(Lanes lanes, Lanes condition) { return lanes & ~(Words)(condition == 0); }

static inline Bits lanes_merge(Lanes lanes) {
    __m128i halves = _mm256_castsi256_si128((__m256i)lanes) | _mm256_extracti128_si256((__m256i)lanes, 1);
    return (Bits)_mm_cvtsi128_si64(halves | _mm_unpackhi_epi64(halves, halves));
}

#include "kernel_lanes.h"
#include "kernel_turns.h"
END_AVX2

const Kernel KERNEL_64_AVX2 = {"64-avx2", true, suits, offer_turn, play, play_randomly};

#endif
