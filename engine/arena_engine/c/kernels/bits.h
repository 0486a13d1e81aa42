/* What bits_64.h and bits_128.h have in common. */
enum { WIDTH = 8 * sizeof(Bits) };

static inline Bits bits_from_cells(const Cells *set) { return bits_from_words(set->word); }
static inline Bits bits_one(int cell) { return (Bits)1 << cell; }
static inline Bits bits_or(Bits a, Bits b) { return a | b; }
static inline Bits bits_without(Bits a, Bits b) { return a & ~b; }
static inline bool bits_any(Bits set) { return set != 0; }
