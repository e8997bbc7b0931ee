// Hashing, maps, strings and sorting, for two seconds.
import java.util.HashMap;
import java.util.stream.Collectors;

public class Service {
    static volatile long sink;

    static long hash(int rounds) {
        long x = 1;
        for (int i = 0; i < rounds; i++) x = x * 31 + (x >>> 3) + i;
        return x;
    }

    static int render(int count) {
        HashMap<String, Integer> byKey = new HashMap<>();
        for (int i = 0; i < count; i++) byKey.put("k" + i, i);
        return byKey.keySet().stream().sorted().collect(Collectors.joining()).length();
    }

    public static void main(String[] arguments) {
        for (long end = System.nanoTime() + 2_000_000_000; System.nanoTime() < end;)
            sink = hash(300000) + render(3000);
    }
}
