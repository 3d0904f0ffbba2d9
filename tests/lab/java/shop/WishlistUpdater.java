package com.example.shop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Adds to each customer's wishlist, which is one value that only Kryo can serialize, or list state of POJOs. */
class WishlistUpdater extends RichMapFunction<Order, Order> {
    private final int importedItems;
    private final boolean usesListState;
    private transient ValueState<Wishlist> wishlist;
    private transient ListState<Item> items;
    private transient ValueState<Boolean> imported;

    public static class Item {
        public long product;
        public String title;
    }

    static class Wishlist {
        private final List<Item> items = new ArrayList<>();
    }

    WishlistUpdater(Settings settings) {
        importedItems = settings.number("items");
        usesListState = settings.isOn("list_state");
    }

    @Override
    public void open(OpenContext context) {
        imported = getRuntimeContext().getState(new ValueStateDescriptor<>("imported", Types.BOOLEAN));
        if (usesListState) items = getRuntimeContext().getListState(new ListStateDescriptor<>("items", Item.class));
        else wishlist = getRuntimeContext().getState(new ValueStateDescriptor<>("wishlist", Wishlist.class));
    }

    @Override
    public Order map(Order order) throws Exception {
        List<Item> added = new ArrayList<>();
        for (int n = imported.value() == null ? importedItems : 1; n > 0; n--) {
            Item item = new Item();
            item.product = order.id + n;
            item.title = "product " + item.product;
            added.add(item);
        }
        imported.update(true);
        if (usesListState) items.addAll(added);
        else addToWishlist(added);
        return order;
    }

    private void addToWishlist(List<Item> added) throws IOException {
        Wishlist current = wishlist.value();
        if (current == null) current = new Wishlist();
        current.items.addAll(added);
        wishlist.update(current);
    }
}
