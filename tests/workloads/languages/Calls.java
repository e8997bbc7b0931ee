// `often` and `seldom` spend three parts and one part of their time in `leaf`. Between them, `litter`
// leaves return addresses where their frames will be.
public class Calls {
    static volatile long sink;

    static long leaf(int n) {
        long x = 1;
        for (int i = 0; i < n; i++) x = x * 31 + (x >>> 3) + i;
        return x;
    }

    static void often() { sink = leaf(150000); }
    static void seldom() { sink = leaf(50000); }
    static int litter(int depth) { return depth == 0 ? 0 : litter(depth - 1) + 1; }

    static void serve() {
        often();
        sink = litter(20);
        seldom();
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 300; i++) serve();
        System.out.println("ready");
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) serve();
        System.out.println(ProcessHandle.current().pid());
    }
}
