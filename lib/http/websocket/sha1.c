#include "sha1.h"

enum {
    BLOCK_SIZE = 64,
    LENGTH_SIZE = 8,
    ROUNDS = 80,
    STATE_WORDS = SHA1_SIZE / 4
};

static uint32_t rotate(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

/* The round's function and its constant. */
static uint32_t mix(size_t round, uint32_t b, uint32_t c, uint32_t d) {
    switch (round / 20) {
    case 0:
        return ((b & c) | (~b & d)) + 0x5A827999;
    case 1:
        return (b ^ c ^ d) + 0x6ED9EBA1;
    case 2:
        return ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC;
    default:
        return (b ^ c ^ d) + 0xCA62C1D6;
    }
}

/* `words` begins with the block. */
static void compress(uint32_t state[STATE_WORDS], uint32_t words[ROUNDS]) {
    for (size_t i = BLOCK_SIZE / 4; i < ROUNDS; i++)
        words[i] = rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t next = rotate(a, 5) + mix(i, b, c, d) + e + words[i];
        e = d, d = c, c = rotate(b, 30), b = a, a = next;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}

/* The data is followed by one set bit, zeros, and its length in bits. */
static uint8_t padded_byte(const char *data, size_t size, size_t padded_size, size_t index) {
    if (index <= size)
        return index < size ? (uint8_t)data[index] : 0x80;
    size_t from_end = padded_size - 1 - index;
    return from_end < LENGTH_SIZE ? (uint8_t)((uint64_t)size * 8 >> 8 * from_end) : 0;
}

void pro__sha1(const char *data, size_t size, uint8_t digest[SHA1_SIZE]) {
    uint32_t state[STATE_WORDS] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    size_t padded_size = (size + LENGTH_SIZE) / BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE;
    for (size_t start = 0; start < padded_size; start += BLOCK_SIZE) {
        uint32_t words[ROUNDS] = {0};
        for (size_t i = 0; i < BLOCK_SIZE; i++)
            words[i / 4] = words[i / 4] << 8 | padded_byte(data, size, padded_size, start + i);
        compress(state, words);
    }
    for (size_t i = 0; i < SHA1_SIZE; i++)
        digest[i] = (uint8_t)(state[i / 4] >> (24 - 8 * (i % 4)));
}
