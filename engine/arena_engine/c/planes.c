#include "planes.h"

#include <string.h>

#include "kernels/kernel.h"

/* Cells are written eight at a time, from tables that spell out each byte. */
#define BITS(n) {(n) & 1, (n) >> 1 & 1, (n) >> 2 & 1, (n) >> 3 & 1, (n) >> 4 & 1, (n) >> 5 & 1, (n) >> 6 & 1, (n) >> 7}
#define BITS_4(n) BITS(n), BITS(n + 1), BITS(n + 2), BITS(n + 3)
#define BITS_16(n) BITS_4(n), BITS_4(n + 4), BITS_4(n + 8), BITS_4(n + 12)
#define BITS_64(n) BITS_16(n), BITS_16(n + 16), BITS_16(n + 32), BITS_16(n + 48)
#define BITS_256 BITS_64(0), BITS_64(64), BITS_64(128), BITS_64(192)

static const float AS_FLOATS[256][8] = {BITS_256};
static const int8_t AS_BYTES[256][8] = {BITS_256};

/* `table` has eight items of `size` bytes for each byte. */
static inline void spell_out(const Cells *set, int cells, const void *table, size_t size, void *items) {
    const char *spellings = table;
    char *out = items;
    const uint64_t *word = set->word;
    int done = 0;
    for (; done + 64 <= cells; done += 64) {
        uint64_t bits = *word++;
#ifdef __GNUC__
#pragma GCC unroll 8
#endif
        for (int byte = 0; byte < 8; byte++, bits >>= 8, out += 8 * size) {
            memcpy(out, spellings + (bits & 255) * 8 * size, 8 * size);
        }
    }
    if (done == cells) return;
    uint64_t bits = *word;
    for (; done + 8 <= cells; done += 8, bits >>= 8, out += 8 * size) {
        memcpy(out, spellings + (bits & 255) * 8 * size, 8 * size);
    }
    if (done < cells) memcpy(out, spellings + (bits & 255) * 8 * size, (size_t)(cells - done) * size);
}

#ifdef HAS_AVX2_KERNELS
#include <immintrin.h>

BEGIN_AVX2
/* The usual board, in half as many stores. That saves an eighth of a batch's step. */
static void write_64_cells(const Cells *const sets[PLANES], float *planes) {
    for (int plane = 0; plane < PLANES; plane++) {
        uint64_t bits = sets[plane]->word[0];
        for (int byte = 0; byte < 8; byte++, bits >>= 8, planes += 8) {
            _mm256_storeu_ps(planes, _mm256_loadu_ps(AS_FLOATS[bits & 255]));
        }
    }
}
END_AVX2
#endif

void planes_write(const Rules *rules, const Position *position, int color, float *planes) {
    int cells = rules->rows * rules->cols;
    bool moving = position->player == color;
    const Cells *const sets[PLANES] = {moving ? &position->mover : &position->other,
                                       moving ? &position->other : &position->mover, &rules->obstacles};
#ifdef HAS_AVX2_KERNELS
    if (cells == 64 && rules->kernel->needs_avx2) {
        write_64_cells(sets, planes);
        return;
    }
#endif
    for (int plane = 0; plane < PLANES; plane++) {
        spell_out(sets[plane], cells, AS_FLOATS, sizeof(float), planes + plane * cells);
    }
}

void planes_write_bytes(const Rules *rules, const Cells *set, void *plane) {
    spell_out(set, rules->rows * rules->cols, AS_BYTES, sizeof(int8_t), plane);
}

Cells planes_read(const Rules *rules, const float *plane) {
    Cells set = {{0}};
    for (int cell = 0; cell < rules->rows * rules->cols; cell++) {
        set.word[cell / 64] |= (uint64_t)(plane[cell] != 0) << cell % 64;
    }
    return cells_and(set, rules->free);
}
