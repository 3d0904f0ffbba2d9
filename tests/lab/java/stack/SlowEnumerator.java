import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SplitEnumerator;

/** Passes every call on to a source and to its enumerator, whose snapshot on the JobManager it delays. */
class SlowEnumerator implements InvocationHandler, Serializable {
    private final Object inner;
    private final long delayMs;

    private SlowEnumerator(Object inner, long delayMs) {
        this.inner = inner;
        this.delayMs = delayMs;
    }

    @SuppressWarnings("unchecked")
    static <T> Source<T, ?, ?> around(Source<T, ?, ?> source, long delayMs) {
        return (Source<T, ?, ?>) proxy(Source.class, source, delayMs);
    }

    private static Object proxy(Class<?> type, Object inner, long delayMs) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new SlowEnumerator(inner, delayMs));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] args) throws Throwable {
        if (method.getName().equals("snapshotState")) Thread.sleep(delayMs);
        try {
            Object result = method.invoke(inner, args);
            return result instanceof SplitEnumerator ? proxy(SplitEnumerator.class, result, delayMs) : result;
        } catch (InvocationTargetException wrapped) {
            throw wrapped.getCause();
        }
    }
}
