package io.github.retryreactive.conformance.writes;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Answers each request in one of many bad ways, chosen by the path and by how often it was asked for. A path that ends in
 * {@code dead} never succeeds.
 */
final class MoodyService {
    enum Mood {
        UNAVAILABLE,
        ERROR,
        TURN_AWAY,
        RESET,
        STALL,
        /** The rest are successes as far as the headers tell. */
        CUT,
        REDIRECT,
        OK
    }

    /** How long a stall lasts for a client that has no timeout. Then the connection is closed. */
    static final int STALL_MILLIS = 400;

    private final Map<String, Integer> requests = new ConcurrentHashMap<>();
    private final Map<String, Integer> executions = new ConcurrentHashMap<>();

    Mood receive(String path) {
        Mood mood = moodFor(path, requests.merge(path, 1, Integer::sum));
        if (mood != Mood.TURN_AWAY) {
            executions.merge(path, 1, Integer::sum);
        }
        return mood;
    }

    int requests(String path) {
        return requests.getOrDefault(path, 0);
    }

    /** How often the work behind a path was done. Only a 429 leaves it undone. */
    int executions(String path) {
        return executions.getOrDefault(path, 0);
    }

    private static Mood moodFor(String path, int count) {
        SplittableRandom random = new SplittableRandom(path.hashCode() * 31L + count);
        Mood[] moods = Mood.values();
        if (path.endsWith("dead")) {
            return moods[random.nextInt(List.of(moods).indexOf(Mood.CUT))];
        }
        return random.nextInt(3) == 0 ? Mood.OK : moods[random.nextInt(moods.length)];
    }
}
