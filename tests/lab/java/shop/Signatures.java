package com.example.shop;

/** Real work, of a size that the caller chooses. */
class Signatures {
    static long sign(long value, int rounds) {
        long hash = value;
        for (int round = 0; round < rounds; round++) hash = (hash ^ hash >>> 29) * 0x9E3779B97F4A7C15L + round;
        return hash;
    }
}
