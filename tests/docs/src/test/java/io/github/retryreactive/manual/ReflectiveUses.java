package io.github.retryreactive.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Reads from one class file what it reaches by reflection. It starts at the classes that are passed to {@code
 * Reflected.of}, finds the called methods in the real libraries, and follows their return types. Field updaters are left
 * out, because GraalVM and ProGuard find those by themselves.
 */
final class ReflectiveUses {
    /** Classes that use the JDK's reflection on an object, with the types that they use it on. */
    private static final Map<String, List<String>> DIRECT = Map.of(
            "Reflected", List.of(),
            "ClassPath", List.of(),
            "GrpcClassifier", List.of("io.grpc.Metadata", "io.grpc.Metadata$Key"),
            "Wire",
                    List.of(
                            "org.eclipse.jetty.client.transport.HttpRequest",
                            "org.eclipse.jetty.client.transport.HttpConversation"));

    private static final String JDK_REFLECTION =
            "java/lang/Class\\.(forName|get(Declared)?(Method|Field|Constructor)s?)"
                    + "|java/lang/(reflect/Proxy|invoke/MethodHandles|ClassLoader\\.loadClass).*|java/util/ServiceLoader.*"
                    + "|org/springframework/util/(Class|Reflection)Utils.*";

    /**
     * @param member null if the code only asks whether the type is present
     * @param condition the class that is sure to have been initialised before this use
     */
    record Use(Class<?> type, Member member, String condition) {}

    private record Call(String name, int arguments) {}

    private final String caller;
    private final Set<Use> uses = new HashSet<>();
    private final Set<String> strings = new HashSet<>();
    private final Set<Call> calls = new HashSet<>();
    private final List<Class<?>> types = new ArrayList<>();
    private boolean usesJdkReflection;

    private ReflectiveUses(String caller) {
        this.caller = caller;
    }

    static Set<Use> in(ClassReader file) {
        ReflectiveUses found = new ReflectiveUses(file.getClassName().replace('/', '.'));
        file.accept(
                new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String type, String generic, String[] errors) {
                        return found.new Instructions();
                    }
                },
                0);
        return found.resolve();
    }

    private final class Instructions extends MethodVisitor {
        /** The constants that were loaded since the last call, which are the arguments of the next. */
        private final List<String> constants = new ArrayList<>();

        Instructions() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        @Override
        public void visitLdcInsn(Object value) {
            constants.add(value instanceof Type type ? type.getClassName() : value.toString());
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            if (name.equals("getClassLoader")) {
                return; // It supplies the last argument of Class.forName.
            }
            note(owner + "." + name, Type.getArgumentTypes(descriptor).length, constants);
            strings.addAll(constants);
            constants.clear();
        }
    }

    private void note(String method, int arguments, List<String> constants) {
        if (method.endsWith("/Reflected.of") && !caller.endsWith(".Reflected")) {
            constant(method, constants).forEach(name -> types.add(load(name)));
        } else if (method.endsWith("/Reflected.call")) {
            calls.add(new Call(constant(method, constants).get(0), arguments / 2));
        } else if (method.endsWith("/Class.forName") && !constants.isEmpty()) {
            uses.add(new Use(load(constants.get(0)), null, caller));
        } else if (method.endsWith("/ClassUtils.hasMethod")) {
            Class<?> type = load(constant(method, constants).get(0));
            uses.add(new Use(type, ClassUtils.getMethod(type, constants.get(1)), caller));
        } else {
            usesJdkReflection |= method.matches(JDK_REFLECTION);
        }
    }

    private List<String> constant(String method, List<String> constants) {
        assertThat(constants)
                .as("constant names that %s passes to %s", caller, method)
                .isNotEmpty();
        return constants;
    }

    private Set<Use> resolve() {
        List<String> direct = DIRECT.get(ClassUtils.getShortName(caller));
        if (usesJdkReflection) {
            assertThat(direct)
                    .as("the entry for %s in ReflectiveUses.DIRECT", caller)
                    .isNotNull();
            direct.forEach(name -> addMembersNamedByAnyString(load(name)));
        }
        Set<Call> unresolved = new HashSet<>(calls);
        for (int i = 0; i < types.size(); i++) {
            Class<?> type = types.get(i);
            for (Method method : type.getMethods()) {
                Call call = new Call(method.getName(), method.getParameterCount());
                if (calls.contains(call)) {
                    unresolved.remove(call);
                    uses.add(new Use(type, method, type.getName()));
                    follow(method.getReturnType());
                }
            }
        }
        assertThat(unresolved).as("calls in %s that match no method", caller).isEmpty();
        return uses;
    }

    private void addMembersNamedByAnyString(Class<?> type) {
        Stream.<Member>concat(Stream.of(type.getMethods()), Stream.of(type.getFields()))
                .filter(member -> strings.contains(member.getName()))
                .forEach(member -> uses.add(new Use(type, member, type.getName())));
    }

    private void follow(Class<?> returned) {
        if (!returned.getPackageName().startsWith("java.") && !types.contains(returned)) {
            types.add(returned);
        }
    }

    private static Class<?> load(String name) {
        try {
            return Class.forName(name, false, ReflectiveUses.class.getClassLoader());
        } catch (ClassNotFoundException absent) {
            throw new AssertionError("Add the library that has " + name + " to tests/docs/pom.xml", absent);
        }
    }
}
