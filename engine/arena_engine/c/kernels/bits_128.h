/* A set of up to 128 cells, as one integer. */
__extension__ typedef unsigned __int128 Bits;

static inline uint64_t low(Bits set) { return (uint64_t)set; }
static inline uint64_t high(Bits set) { return (uint64_t)(set >> 64); }
static inline Bits join(uint64_t low_word, uint64_t high_word) { return (Bits)high_word << 64 | low_word; }

static inline Bits bits_from_words(const uint64_t *words) { return join(words[0], words[1]); }
static inline Cells bits_to_cells(Bits set) { return (Cells){{low(set), high(set)}}; }
static inline int bits_count(Bits set) { return word_count(low(set)) + word_count(high(set)); }

/* These choose a word by a mask, since a branch here could not be predicted. */
static inline int bits_first(Bits set) { return (64 & -!low(set)) + word_first(low(set) | (high(set) & -(uint64_t)!low(set))); }

static inline Bits bits_nth(Bits set, int n) {
    int in_low = word_count(low(set)), is_high = -(n >= in_low);
    uint64_t word = low(set) ^ ((low(set) ^ high(set)) & (uint64_t)is_high);
    return (Bits)1 << ((64 & is_high) + word_nth(word, n - (in_low & is_high)));
}

static inline Bits bits_highest(Bits set) {
    return join(word_highest(low(set)) & -(uint64_t)!high(set), word_highest(high(set)));
}

#include "bits.h"
