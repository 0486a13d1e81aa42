/* Four words side by side, one for each axis. Include this after BEGIN_AVX2. */
typedef uint64_t Words __attribute__((vector_size(32)));

static inline Words words_all(uint64_t word) { return (Words){word, word, word, word}; }
/* Unlike C's own shifts, these give 0 from 64 places on. */
static inline Words words_up(Words words, Words by) { return (Words)_mm256_sllv_epi64((__m256i)words, (__m256i)by); }
static inline Words words_down(Words words, Words by) { return (Words)_mm256_srlv_epi64((__m256i)words, (__m256i)by); }

/* All four together, in each. */
static inline Words words_merge(Words words) {
    words |= (Words)_mm256_shuffle_epi32((__m256i)words, _MM_SHUFFLE(1, 0, 3, 2));
    return words | (Words)_mm256_permute2x128_si256((__m256i)words, (__m256i)words, 1);
}

static inline Cells words_as_cells(Words words) {
    return (union { Words words; Cells cells; }){words}.cells;
}

static inline Words axis_steps(const Rules *rules) {
    return (Words)_mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)(rules->step + AXES)));
}

static inline Words vertical_lane(void) {
    Words lane = {0};
    lane[VERTICAL] = UINT64_MAX;
    return lane;
}
