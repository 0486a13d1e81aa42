/* A set of up to 64 cells, as one integer. */
typedef uint64_t Bits;

static inline Bits bits_from_words(const uint64_t *words) { return words[0]; }
static inline Cells bits_to_cells(Bits set) { return (Cells){{set}}; }
static inline int bits_count(Bits set) { return word_count(set); }
static inline int bits_first(Bits set) { return word_first(set); }
static inline Bits bits_nth(Bits set, int n) { return (Bits)1 << word_nth(set, n); }
static inline Bits bits_highest(Bits set) { return word_highest(set); }

#include "bits.h"
