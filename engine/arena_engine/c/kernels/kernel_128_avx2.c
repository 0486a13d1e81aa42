#include "kernel.h"

#ifdef HAS_AVX2_KERNELS
#include <immintrin.h>

BEGIN_AVX2
#include "lanes.h"

#include "bits_128.h"

typedef struct {
    Words low, high;
} Lanes;

static inline Lanes lanes_all(Bits set) { return (Lanes){words_all(low(set)), words_all(high(set))}; }
static inline Lanes lanes_and(Lanes a, Lanes b) { return (Lanes){a.low & b.low, a.high & b.high}; }
static inline Lanes lanes_or(Lanes a, Lanes b) { return (Lanes){a.low | b.low, a.high | b.high}; }
static inline Lanes lanes_with(Lanes lanes, Words every_word) { return lanes_or(lanes, (Lanes){every_word, every_word}); }

static inline Lanes lanes_one(int cell) {
    Words place = words_all((uint64_t)cell);
    return (Lanes){words_up(words_all(1), place), words_up(words_all(1), place - 64)};
}

static inline Lanes lanes_up(Lanes lanes, Words by) {
    return (Lanes){words_up(lanes.low, by), words_up(lanes.high, by) | words_down(lanes.low, 64 - by)};
}

static inline Lanes lanes_down(Lanes lanes, Words by) {
    return (Lanes){words_down(lanes.low, by) | words_up(lanes.high, 64 - by), words_down(lanes.high, by)};
}

/* Empties each lane that is empty in `condition`. */
static inline Lanes lanes_if(Lanes lanes, Lanes condition) {
    Words empty = (Words)((condition.low | condition.high) == 0);
    return (Lanes){lanes.low & ~empty, lanes.high & ~empty};
}

static inline Bits lanes_merge(Lanes lanes) {
    __m256i lows = (__m256i)lanes.low, highs = (__m256i)lanes.high;
    __m256i halves = _mm256_unpacklo_epi64(lows, highs) | _mm256_unpackhi_epi64(lows, highs);
    __m128i both = _mm256_castsi256_si128(halves) | _mm256_extracti128_si256(halves, 1);
    return join((uint64_t)_mm_cvtsi128_si64(both), (uint64_t)_mm_extract_epi64(both, 1));
}

#include "kernel_lanes.h"
#include "kernel_turns.h"
END_AVX2

const Kernel KERNEL_128_AVX2 = {"128-avx2", true, suits, offer_turn, play, play_randomly};

#endif
