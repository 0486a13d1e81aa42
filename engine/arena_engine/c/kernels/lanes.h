/* Four words side by side, one for each axis. Include this after BEGIN_AVX2 and before bits_64.h or bits_128.h. */
typedef uint64_t Words __attribute__((vector_size(32)));

/* With BMI2 this has no loop, whose length could not be predicted. */
#define word_nth(word, n) __builtin_ctzll(_pdep_u64(UINT64_C(1) << (n), word))

static inline Words words_all(uint64_t word) { return (Words){word, word, word, word}; }
/* Unlike C's own shifts, these give 0 from 64 places on. */
static inline Words words_up(Words words, Words by) { return (Words)_mm256_sllv_epi64((__m256i)words, (__m256i)by); }
static inline Words words_down(Words words, Words by) { return (Words)_mm256_srlv_epi64((__m256i)words, (__m256i)by); }

static inline Words axis_steps(const Rules *rules) {
    return (Words)_mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)(rules->step + AXES)));
}

static inline Words vertical_lane(void) {
    Words lane = {0};
    lane[VERTICAL] = UINT64_MAX;
    return lane;
}
