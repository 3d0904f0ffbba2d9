package com.example.shop;

import org.apache.flink.table.functions.AggregateFunction;

/** A SQL aggregate that does some work for each row. */
public class RiskScore extends AggregateFunction<Long, RiskScore.Score> {
    public static class Score {
        public long value;
    }

    @Override
    public Score createAccumulator() { return new Score(); }

    public void accumulate(Score score, Long amount, Integer rounds) { score.value ^= Signatures.sign(amount, rounds); }

    @Override
    public Long getValue(Score score) { return score.value; }
}
