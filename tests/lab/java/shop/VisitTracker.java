package com.example.shop;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Keeps each customer's visits, as objects that only Kryo can serialize or as POJOs. */
class VisitTracker extends RichMapFunction<Order, Order> {
    private final int visitsPerCustomer;
    private final boolean usesPojo;
    private transient ListState<Visit> visits;
    private transient ValueState<Boolean> imported;

    public static class Visit {
        public long at;
        public int page;
    }

    /** With a private field and no accessors, this is no POJO. */
    static class TaggedVisit extends Visit {
        private final Map<String, Object> tags = new HashMap<>();
    }

    VisitTracker(Settings settings) {
        visitsPerCustomer = settings.number("visits");
        usesPojo = settings.isOn("pojo");
    }

    @Override
    @SuppressWarnings("unchecked")
    public void open(OpenContext context) {
        Class<? extends Visit> type = usesPojo ? Visit.class : TaggedVisit.class;
        visits = getRuntimeContext().getListState(new ListStateDescriptor<>("visits", (Class<Visit>) type));
        imported = getRuntimeContext().getState(new ValueStateDescriptor<>("imported", Types.BOOLEAN));
    }

    @Override
    public Order map(Order order) throws Exception {
        if (imported.value() != null) return order;
        for (int page = 0; page < visitsPerCustomer; page++) {
            Visit visit = usesPojo ? new Visit() : new TaggedVisit();
            visit.at = order.placedAt;
            visit.page = page;
            visits.add(visit);
        }
        imported.update(true);
        return order;
    }
}
