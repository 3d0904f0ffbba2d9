package com.example.shop;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.AsyncDataStream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;

/**
 * Small jobs written as a user would write them, so that their stacks look like a user's.
 *
 * <p>Arguments: the job name, then {@code -Dkey=value} Flink options and {@code key=value} settings.
 */
public class ShopJob {
    public static void main(String[] args) throws Exception {
        Configuration conf = new Configuration();
        Settings settings = new Settings();
        for (String arg : Arrays.copyOfRange(args, 1, args.length)) {
            String[] pair = arg.split("=", 2);
            if (arg.startsWith("-D")) conf.setString(pair[0].substring(2), pair[1]);
            else settings.put(pair[0], pair[1]);
        }
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(conf);
        DataStream<Order> orders = Orders.read(env, settings);
        String[] steps = settings.text("step").split(",");
        String step = steps[steps.length - 1];
        for (String earlier : Arrays.copyOf(steps, steps.length - 1)) orders = process(orders, earlier, settings).name(earlier);
        if (step.equals("write-table")) {
            orders.rebalance().sinkTo(new TableSink(settings)).name(step);
        } else if (step.equals("index-orders")) {
            orders.rebalance().sinkTo(new SearchSink(settings)).name(step);
        } else {
            process(orders, step, settings).name(step).rebalance().sinkTo(new DiscardingSink<>()).name("publish");
        }
        System.out.println(env.executeAsync(args[0]).getJobID());
        System.exit(0);
    }

    private static SingleOutputStreamOperator<Order> process(DataStream<Order> orders, String step, Settings settings) {
        DataStream<Order> spread = orders.rebalance();
        KeyedStream<Order, Long> byCustomer = orders.keyBy(order -> order.customer, Types.LONG);
        switch (step) {
            case "add-price":
                if (!settings.has("capacity")) return spread.map(new PriceEnricher(settings));
                return AsyncDataStream.unorderedWait(spread, new PriceRequest(settings), 1, TimeUnit.MINUTES, settings.number("capacity"));
            case "check-fraud":
                return byCustomer.map(new FraudCheck(settings));
            case "close-statements":
                return byCustomer.process(new StatementCloser(settings));
            case "customer-spend":
                return byCustomer.map(new SpendTracker(settings));
            case "archive-order":
                return byCustomer.map(new OrderArchiver(settings));
            case "update-wishlist":
                return byCustomer.map(new WishlistUpdater(settings));
            case "track-visits":
                return byCustomer.map(new VisitTracker(settings));
            case "convert-currency":
                return spread.map(new CurrencyConverter(settings));
            case "reserve-stock":
                return spread.map(new StockReserver(settings));
            case "match-address":
                return spread.map(new AddressMatcher(settings));
            case "recommend":
                return spread.map(new Recommender(settings));
            case "sales-totals":
                return byCustomer.window(TumblingEventTimeWindows.of(Duration.ofSeconds(5))).apply(new SalesTotals());
            default:
                throw new IllegalArgumentException("no such step: " + step);
        }
    }
}
