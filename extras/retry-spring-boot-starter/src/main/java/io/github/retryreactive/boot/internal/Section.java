package io.github.retryreactive.boot.internal;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

/** A group of properties, such as one policy's {@code backoff}. It turns a refusal into an error that names the key. */
final class Section {
    private final ConfigurationPropertyName name;
    private final Keys keys;

    Section(ConfigurationPropertyName name, Keys keys) {
        this.name = name;
        this.keys = keys;
    }

    static <T> void ifSet(@Nullable T value, Consumer<T> setter) {
        if (value != null) {
            setter.accept(value);
        }
    }

    Section child(String key) {
        return new Section(name.append(key), keys);
    }

    RuntimeException invalid(String key, String reason) {
        return keys.invalid(name.append(key), reason);
    }

    @Nullable
    Object sourceOf(String key) {
        return keys.sourceOf(name.append(key));
    }

    /** Leaves the checking to the core, whose messages begin with the setting's name, which is also the key. */
    <T> T checked(Supplier<T> core) {
        try {
            return core.get();
        } catch (IllegalArgumentException refusal) {
            String reason = String.valueOf(refusal.getMessage());
            throw invalid(Names.dashed(reason.replaceFirst("(?s)\\W.*", "")), reason);
        }
    }

    /** Refuses keys that belong to another type than the chosen one, since they would have no effect. */
    void allowOnly(Enum<?> type, List<String> allowed) {
        allowOnly(
                allowed,
                "It does not apply to the type " + Names.dashed(type.name()) + ", which takes "
                        + String.join(", ", allowed));
    }

    /** Refuses every key but these and {@code type}. */
    void allowOnly(List<String> allowed, String reason) {
        keysSet().forEach(key -> {
            if (!key.equals("type") && !allowed.contains(key)) {
                throw invalid(key, reason);
            }
        });
    }

    /** Returns the keys of this group that have a value. */
    Stream<String> keysSet() {
        return keys.setUnder(name).map(key -> key.getLastElement(Form.DASHED));
    }
}
