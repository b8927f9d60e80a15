import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Computes for args[0] ms, sleeps for args[1] ms, and prints its pid. */
public class Planted {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static double crunch(long ms) {
        long end = THREADS.getCurrentThreadCpuTime() + ms * 1_000_000;
        double total = 0;
        while (THREADS.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 200000; i++)
                total += Math.sqrt(i);
        return total;
    }

    static void doze(long ms) throws InterruptedException {
        Thread.sleep(ms);
    }

    /** A recorder that is short of CPU must still find the JVM alive. */
    static void outlastRecorder(Path recording) throws Exception {
        for (int tries = 0; tries < 200; tries++) {
            Thread.sleep(100);
            if (Files.readString(recording, StandardCharsets.ISO_8859_1).contains(".doze(long)"))
                return;
        }
    }

    public static void main(String[] args) throws Exception {
        crunch(Long.parseLong(args[0]));
        doze(Long.parseLong(args[1]));
        if (args.length > 2)
            outlastRecorder(Path.of(args[2]));
        System.out.println(Files.readSymbolicLink(Path.of("/proc/self")));
    }
}
