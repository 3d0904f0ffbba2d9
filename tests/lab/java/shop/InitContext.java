package com.example.shop;

/** Lets the sinks compile on Flink 2. On Flink 1.20, {@code Sink.InitContext} hides it, and they must implement a method that takes one. */
interface InitContext {}
