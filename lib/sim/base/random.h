/* The seeded generator: SplitMix64, in integers only, so that every machine draws alike. */
#ifndef PROACTOR_SIM_BASE_RANDOM_H
#define PROACTOR_SIM_BASE_RANDOM_H

#include <proactor/types.h>

typedef struct generator {
    uint64_t state;
} generator;

static inline uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint64_t mix_pair(uint64_t first, uint64_t second) {
    return mix_bits(mix_bits(first + UINT64_C(0x9e3779b97f4a7c15)) ^ second);
}

static inline uint64_t draw(generator *random) {
    return mix_bits(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

/* Gives 0 for a bound of 0. */
static inline uint64_t draw_below(generator *random, uint64_t bound) {
    uint64_t bits = draw(random);
    return bound <= UINT32_MAX ? (bits >> 32) * bound >> 32 : bits % bound;
}

static inline bool one_in(generator *random, uint64_t cases) {
    return draw_below(random, cases) == 0;
}

/* From 1 to `most`. */
static inline pro_time draw_time(generator *random, pro_time most) {
    return 1 + (pro_time)draw_below(random, (uint64_t)most);
}

static inline void draw_bytes(generator *random, void *data, size_t size) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++, bits >>= 8) {
        bits = i % 8 ? bits : draw(random);
        ((unsigned char *)data)[i] = (unsigned char)bits;
    }
}

/* A generator of its own for each purpose keeps a change in one from reshuffling the others. */
static inline generator generator_for(uint64_t seed, uint64_t purpose) {
    return (generator){mix_pair(seed, purpose)};
}

#endif
