#version 450
// glslang gives no line to a test that is only a name, but the finding belongs on that line.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };

void pick(const uint kind, uint id) {
    switch (kind) { // expect: divergent-branch
    case 0: values[id] = 1; break;
    default: values[id + 1] = 2;
    }
}

void main() {
    uint id = gl_GlobalInvocationID.x, kind = uint(values[id]), other = uint(values[id + 1]);
    bool flag = values[id + 2] > 0; // expect-not: divergent-branch

    switch (kind) // ways: 3
    {
    case 0:
        values[id] = 3; // expect-not: divergent-branch
        switch (other) { // expect: divergent-branch
        case 0: values[id] = 4; break;
        }
        break;
    case 1: values[id] = 5; break;
    }
    for (int i = 0; i < 4; i++) { // expect-not: divergent-branch
        if (flag) // expect: divergent-branch
            values[id + i] = 6;
    }
    if (flag) // expect: divergent-branch
        values[id] = 7; // expect-not: divergent-branch
    do {
        flag = values[id]++ < 8; // expect-not: divergent-branch
    } while (flag); // expect: divergent-branch
    switch (other & 1u) { // ways: 2
    case 0: values[id] = 9; break;
    case 1: values[id] = 10; break;
    case 2: values[id] = 11; break;
    default: values[id] = 12;
    }
    pick(other, id);
}
